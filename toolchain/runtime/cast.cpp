// Cast. It computes in long double, which holds every 64-bit integer exactly on x86_64 and aarch64.
#include "basic_api/kernel_operator_vec_vconv_intf.h"
#include "overlap.h"
#include "padded_rows.h"
#include "routine.h"

namespace ascrun {
namespace {

using AscendC::RoundMode;

constexpr uint32_t ModeBit(RoundMode mode) { return 1U << static_cast<int>(mode); }

constexpr uint32_t NONE = ModeBit(RoundMode::CAST_NONE);
constexpr uint32_t ODD = ModeBit(RoundMode::CAST_ODD);
constexpr uint32_t RINT = ModeBit(RoundMode::CAST_RINT);
constexpr uint32_t ROUNDING = RINT | ModeBit(RoundMode::CAST_FLOOR) | ModeBit(RoundMode::CAST_CEIL) |
                              ModeBit(RoundMode::CAST_ROUND) | ModeBit(RoundMode::CAST_TRUNC);
constexpr uint32_t ANY = ROUNDING | NONE;

// The round modes that each arch has for a conversion.
struct Conversion {
    types::Set from;
    types::Set to;
    uint32_t on2002;
    uint32_t on2201;
    uint32_t on3002;
    uint32_t on3510;
};

uint32_t SupportedModes(Type from, Type to, int arch)
{
    using namespace types;
    // The reference lists no CAST_NONE for some narrowing conversions on dav-3510, but defines it as CAST_RINT.
    static const Conversion conversions[] = {
        {B8, F16, NONE, NONE, NONE, NONE},
        {I4, F16, 0, NONE, 0, NONE},
        {F16, I4, NONE, ANY, 0, ANY},
        {I32, F16, ANY, ANY, ROUNDING, ANY},
        {I8, I16 | I32, 0, 0, 0, NONE},
        {U8, U16 | U32, 0, 0, 0, NONE},
        {I16, F16, NONE, ANY, ANY, ANY},
        {I16, F32, 0, NONE, NONE, NONE},
        {I16, U8 | B32, 0, 0, 0, NONE},
        {U16, U8 | U32, 0, 0, 0, NONE},
        {F16, B8, ANY & ~RINT, ANY, ANY, ANY},
        {F16, I16, RINT, ROUNDING, ROUNDING, ROUNDING},
        {REALS, I32, ROUNDING, ROUNDING, ROUNDING, ROUNDING},
        {F16, BF16, 0, 0, 0, ROUNDING},
        {F16, F32, NONE, NONE, NONE, NONE},
        {BF16, F32, 0, NONE, NONE, NONE},
        {BF16, I32, 0, ROUNDING, ROUNDING, ROUNDING},
        {BF16, F16, 0, 0, 0, ROUNDING},
        {I32, I16, NONE, NONE, NONE, NONE},
        {I32, I64, 0, NONE, NONE, NONE},
        {I32, F32, NONE, ANY, ANY, ANY},
        {B32, U8 | B16, 0, 0, 0, NONE},
        {F32, F16, NONE | ODD, ANY | ODD, ANY | ODD, ANY | ODD},
        {F32, I16 | I64 | BF16 | F32, 0, ROUNDING, ROUNDING, ROUNDING},
        {I64, I32, 0, NONE, NONE, NONE},
        {I64, F32, 0, ROUNDING, ROUNDING, ROUNDING},
        {I64, F64, 0, 0, 0, ROUNDING},
        {F64, BF16 | F32, 0, 0, 0, ROUNDING},
        {F64, I32 | I64, 0, 0, 0, ModeBit(RoundMode::CAST_TRUNC)},
    };
    for (const Conversion& each : conversions) {
        if ((each.from & Of(from)) != 0 && (each.to & Of(to)) != 0) {
            return arch == 2002 ? each.on2002 : arch == 2201 ? each.on2201 : arch == 3002 ? each.on3002 : each.on3510;
        }
    }
    return 0;
}

long double ToWholeNumber(long double value, RoundMode mode)
{
    switch (mode) {
        case RoundMode::CAST_FLOOR: return std::floor(value);
        case RoundMode::CAST_CEIL: return std::ceil(value);
        case RoundMode::CAST_ROUND: return std::round(value);
        case RoundMode::CAST_TRUNC: return std::trunc(value);
        case RoundMode::CAST_ODD: {
            const long double inner = std::trunc(value);
            return inner == value || std::fmod(inner, 2) != 0 ? inner : inner + std::copysign(1.0L, value);
        }
        default: return std::rint(value);
    }
}

// The values that a type can hold. Whatever lies outside is saturated.
class Target {
public:
    explicit Target(Type type) : isInteger_(IsInteger(type))
    {
        if (isInteger_) {
            const long double span = std::ldexp(1.0L, 8 * SizeOf(type) - (IsUnsigned(type) ? 0 : 1));
            lowest_ = IsUnsigned(type) ? 0 : -span;
            highest_ = span - 1;
            return;
        }
        const int exponentBits = type == Type::F16 ? 5 : type == Type::F64 ? 11 : 8;
        const int maxExponent = (1 << (exponentBits - 1)) - 1;
        mantissaBits_ = 8 * SizeOf(type) - 1 - exponentBits;
        minExponent_ = 1 - maxExponent;
        highest_ = std::ldexp(2 - std::ldexp(1.0L, -mantissaBits_), maxExponent);
        lowest_ = -highest_;
    }

    long double Fit(long double value, RoundMode mode) const
    {
        if (isInteger_) {
            return std::isnan(value) ? 0 : std::clamp(ToWholeNumber(value, mode), lowest_, highest_);
        }
        if (!std::isfinite(value) || value == 0) {
            return value;
        }
        // Store rounds to nearest even by itself. It passes through double, which is exact for all but 64-bit integers,
        // and those are never converted to a 16-bit type.
        if (mode != RoundMode::CAST_NONE && mode != RoundMode::CAST_RINT) {
            const int lastDigit = std::max(std::ilogb(value), minExponent_) - mantissaBits_;
            value = std::ldexp(ToWholeNumber(std::ldexp(value, -lastDigit), mode), lastDigit);
        }
        return std::clamp(value, lowest_, highest_);
    }

private:
    bool isInteger_;
    int mantissaBits_ = 0;
    int minExponent_ = 0;
    long double lowest_;
    long double highest_;
};

bool IsScaled(Type from, Type to) { return from == Type::I32 && to == Type::F16 && CurrentChip().arch != 3002; }

void CheckConversion(Type from, Type to, RoundMode mode, Site site)
{
    static const char* const modeNames[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};
    const int arch = RequireCore("Cast", site).chip.arch;
    if (IsScaled(from, to) && !RunningCore()->registers.deqScale) {
        Fault(site, "Cast from int32_t to half needs SetDeqScale first");
    }
    if (mode > RoundMode::CAST_ODD) {
        Fault(site, "Cast: %d is not a round mode", static_cast<int>(mode));
    }
    if ((SupportedModes(from, to, arch) & ModeBit(mode)) == 0) {
        Fault(site, "Cast does not support %s to %s with CAST_%s on dav-%d", NameOf(from), NameOf(to),
              modeNames[static_cast<int>(mode)], arch);
    }
}

// Two elements share a byte, the first in the low half. The other side is half, so a repeat has 128 lanes.
void ConvertNibbles(const Operand& dst, const Operand& src, RoundMode mode, const Extent& extent, Site site)
{
    Routine call("Cast", site);
    const Lanes lanes("Cast", extent, sizeof(half), site);
    const bool packs = dst.type == Type::I4;
    const Operand& wide = packs ? src : dst;
    const Operand& narrow = packs ? dst : src;
    CheckAccess("Cast", {packs ? "src" : "dst", wide.place, !packs, lanes.Footprint(wide)}, site);
    Ranges nibbles;
    int64_t count = 0;
    lanes.Each([&](int64_t repeat, int64_t lane) {
        call.Require(count++ % 2 == lane % 2, "int4b_t elements must be picked in whole pairs");
        const int64_t block = extent.isCount ? repeat * 2 + lane / 64
                                             : repeat * narrow.repeatStride + lane / 64 * narrow.blockStride;
        Append(nibbles, block * BLOCK_BYTES + lane % 64 / 2, lane % 2);
    });
    call.Require(count % 2 == 0, "int4b_t elements must be picked in whole pairs");
    const Routine::Bytes given = call.ReadBytes("src", src.place, packs ? lanes.Footprint(src) : nibbles);
    Routine::Bytes result(packs ? count / 2 : count * sizeof(half));
    for (int64_t index = 0; index < count; ++index) {
        long double value = 0;
        if (packs) {
            Load(Type::F16, &given[index * sizeof(half)], 1, &value);
            const int whole = std::isnan(value) ? 0 : std::clamp(ToWholeNumber(value, mode), -8.0L, 7.0L);
            result[index / 2] |= (whole & 15) << index % 2 * 4;
        } else {
            value = ((given[index / 2] >> index % 2 * 4 & 15) ^ 8) - 8;
            Store(Type::F16, &value, 1, &result[index * sizeof(half)]);
        }
    }
    call.WriteBytes("dst", dst.place, packs ? nibbles : lanes.Footprint(dst), result);
    call.Finish();
}

} // namespace

long double Saturate(long double value, Type type, RoundMode mode) { return Target(type).Fit(value, mode); }

void SetConversionScale(double scale, Site site)
{
    RequireCall("SetDeqScale", site);
    RunningCore()->registers.deqScale = scale;
}

void Convert(const Operand& dst, const Operand& src, RoundMode mode, const Extent& extent, Site site)
{
    CheckConversion(src.type, dst.type, mode, site);
    if (dst.type == Type::I4 || src.type == Type::I4) {
        return ConvertNibbles(dst, src, mode, extent, site);
    }
    const Lanes lanes("Cast", extent, std::max(SizeOf(dst.type), SizeOf(src.type)), site);
    const Core& core = Issue(
        "Cast", PIPE_V, site,
        {{"dst", dst.place, true, lanes.Footprint(dst)}, {"src", src.place, false, lanes.Footprint(src)}});
    const Sharing sharing = SizeOf(dst.type) == SizeOf(src.type) ? Sharing::SAME_OR_APART : Sharing::READ_FIRST;
    CheckOverlap("Cast", sharing, lanes, dst, "src", src, site);
    WarnIfTakenForPacked(core, "Cast", extent, src, site);
    const Target target(dst.type);
    const bool isScaled = IsScaled(src.type, dst.type);
    long double values[Lanes::MAX];
    for (int64_t repeat = 0; repeat < lanes.Repeats(); ++repeat) {
        const int64_t count = lanes.Read(core, src, repeat, values);
        for (int64_t lane = 0; lane < count; ++lane) {
            values[lane] *= isScaled ? *core.registers.deqScale : 1;
            // From float to float, the instruction rounds to a whole number.
            values[lane] = src.type == dst.type ? ToWholeNumber(values[lane], mode) : target.Fit(values[lane], mode);
        }
        lanes.Write(core, dst, repeat, values);
    }
}

} // namespace ascrun
