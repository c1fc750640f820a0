// Compare and Select.
#include "basic_api/kernel_operator_vec_cmpsel_intf.h"
#include "overlap.h"
#include "routine.h"
#include "rules.h"

namespace ascrun {
namespace {

using AscendC::CMPMODE;
using AscendC::SELMODE;

bool Holds(CMPMODE mode, Number a, Number b)
{
    switch (mode) {
        case CMPMODE::LT: return a < b;
        case CMPMODE::GT: return a > b;
        case CMPMODE::EQ: return a == b;
        case CMPMODE::LE: return a <= b;
        case CMPMODE::GE: return a >= b;
        default: return a != b;
    }
}

// The active lanes of a tensor or a scalar, by their number among all active lanes.
class ActiveLanes {
public:
    ActiveLanes(Routine& call, const char* role, const Operand& operand, const Lanes& lanes)
        : operand_(operand), bytes_(call.ReadBytes(role, operand.place, lanes.Footprint(operand))) {}

    const uint8_t* At(int64_t index) const
    {
        return operand_.scalar != nullptr ? static_cast<const uint8_t*>(operand_.scalar)
                                          : &bytes_[index * SizeOf(operand_.type)];
    }

    Number ValueAt(int64_t index) const
    {
        Number value = 0;
        Load(operand_.type, At(index), 1, &value);
        return value;
    }

private:
    const Operand& operand_;
    Routine::Bytes bytes_;
};

// Two archs keep the last 8 KiB of the UB for such calls. Only their first bytes are really written.
void UseReservedUb(Routine& call, int64_t bytes, Site site)
{
    const Core& core = *RunningCore();
    const int64_t begin = core.chip.ubBytes - 8 * 1024;
    if ((core.chip.arch == 2201 || core.chip.arch == 2002) && core.ubEnd > begin) {
        Break(Judge::CPU_MODE,
              Format("Select in this mode overwrites the UB at %ld, and the kernel's buffers reach %ld; leave the last "
                     "8 KiB free", begin, core.ubEnd),
              site);
        call.Spoil("the reserved UB", {begin, begin, core.chip.ubBytes}, bytes);
    }
}

} // namespace

void CheckBits(const char* name, Bits use, Type type, Site site)
{
    using namespace types;
    constexpr Set allowed[] = {B8, U8, U8 | U16 | U32 | U64};
    if ((Of(type) & allowed[static_cast<int>(use)]) == 0) {
        Break(Judge::CPU_MODE, Format("%s does not take its bits as %s; use uint8_t", name, NameOf(type)), site);
    }
}

void CompareLanes(const Local* dst, const Operand& a, const Operand& b, CMPMODE mode, const Extent& extent, Site site)
{
    using namespace types;
    const char* name = a.scalar != nullptr || b.scalar != nullptr ? "Compares" : "Compare";
    Routine call(name, site);
    call.Allow(a.type, REALS | (mode == CMPMODE::EQ ? I32 : 0), REALS | BF16 | F64 | INTEGERS);
    if (extent.isCount) {
        Check(name, limits::COMPARED_BYTES, extent.mask.count * SizeOf(a.type), site);
    }
    // The older archs compare whole repeats only, and ignore the mask unless the bits go to the register.
    const bool takesWholeRepeats = (call.Arch() == 2201 || call.Arch() == 2002) && dst != nullptr;
    Extent used = extent;
    const int64_t perRepeat = REPEAT_BYTES / SizeOf(a.type);
    if (takesWholeRepeats && !extent.isCount) {
        const uint64_t* words = extent.mask.bits;
        if (words != nullptr && words[0] == 0 && (perRepeat <= 64 || words[1] == 0)) {
            Check(name, limits::EMPTY_MASK_STRIDE, std::max(a.blockStride, b.blockStride), site);
        }
        used = Extent(Mask(perRepeat), extent.repeats, !RunningCore()->registers.maskIsCount);
    } else if (takesWholeRepeats) {
        used.mask.count -= extent.mask.count % perRepeat;
    }
    const Lanes lanes(name, used, SizeOf(a.type), site);
    const ActiveLanes first(call, "src0", a, lanes);
    const ActiveLanes second(call, "src1", b, lanes);
    Routine::Bytes bits(used.isCount ? (used.mask.count + 7) / 8 : lanes.Repeats() * perRepeat / 8);
    int64_t index = 0;
    lanes.Each([&](int64_t repeat, int64_t lane) {
        bits[(repeat * perRepeat + lane) / 8] |= Holds(mode, first.ValueAt(index), second.ValueAt(index)) << lane % 8;
        ++index;
    });
    if (dst != nullptr) {
        call.WriteBytes("dst", *dst, Strided(1, bits.size(), 0), bits);
    } else {
        bits.resize(sizeof(Registers::compareBits));
        std::copy(bits.begin(), bits.end(), RunningCore()->registers.compareBits);
    }
    call.Finish();
}

void StoreCompareBits(const Local& dst, Site site)
{
    RequireCall("GetCmpMask", site);
    const Core& core =
        Issue("GetCmpMask", PIPE_V, site, {{"dst", dst, true, {{0, sizeof(Registers::compareBits)}}, 16}});
    std::memcpy(core.ub + dst.address, core.registers.compareBits, sizeof(Registers::compareBits));
}

void SelectLanes(const Operand& dst, const Local& bits, const Operand& a, const Operand& b, SELMODE mode,
                 const Extent& extent, Site site)
{
    using namespace types;
    Routine call("Select", site);
    call.Allow(dst.type, REALS, MOVABLE_ON_3510);
    call.Require((a.scalar != nullptr || b.scalar != nullptr) == (mode == SELMODE::VSEL_TENSOR_SCALAR_MODE),
                 "a scalar source goes with VSEL_TENSOR_SCALAR_MODE, and two tensors with the other modes");
    const Lanes lanes("Select", extent, SizeOf(dst.type), site);
    const ActiveLanes first(call, "src0", a, lanes);
    const ActiveLanes second(call, "src1", b, lanes);
    CheckOverlap("Select", Sharing::SAME_OR_APART, lanes, dst, "src0", a, site);
    CheckOverlap("Select", Sharing::SAME_OR_APART, lanes, dst, "src1", b, site);
    if (mode != SELMODE::VSEL_CMPMASK_SPR) {
        UseReservedUb(call, BLOCK_BYTES * (mode == SELMODE::VSEL_TENSOR_SCALAR_MODE ? SizeOf(dst.type) : 4), site);
    }
    // In the first mode every repeat uses the same bits.
    const int64_t bitsPerRepeat = mode == SELMODE::VSEL_CMPMASK_SPR ? 0 : lanes.PerRepeat();
    int64_t bitCount = 0;
    lanes.Each([&](int64_t repeat, int64_t lane) { bitCount = std::max(bitCount, repeat * bitsPerRepeat + lane + 1); });
    const Routine::Bytes choices = call.ReadBytes("selMask", bits, Strided(1, (bitCount + 7) / 8, 0));
    Routine::Bytes result;
    int64_t index = 0;
    lanes.Each([&](int64_t repeat, int64_t lane) {
        const bool takesFirst = (choices[(repeat * bitsPerRepeat + lane) / 8] >> lane % 8 & 1) != 0;
        const uint8_t* chosen = (takesFirst ? first : second).At(index++);
        result.insert(result.end(), chosen, chosen + SizeOf(dst.type));
    });
    call.WriteBytes("dst", dst.place, lanes.Footprint(dst), result);
    call.Finish();
}

} // namespace ascrun
