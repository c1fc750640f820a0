#include "adv_api/quantization/quantize.h"
#include "routine.h"

namespace ascrun {

void Rescale(const char* name, Rescaling kind, const Operand& dst, const Operand& src, const Factors& factors,
             const Rows& rows, Type working, AscendC::RoundMode mode, const Scratch& scratch, Site site)
{
    using namespace types;
    using AscendC::QuantizePolicy;
    if (factors.scale.type == Type::U64) {
        Unsupported("scales packed in uint64_t");
    }
    Routine call(name, site);
    const Set integers = kind == Rescaling::DEQUANTIZE ? I32 : I8;
    call.Allow(kind == Rescaling::QUANTIZE ? dst.type : src.type, integers, integers | (integers == I32 ? F32 : 0));
    call.Allow(kind == Rescaling::QUANTIZE ? src.type : dst.type, REALS | BF16, REALS | BF16);
    const bool byColumn = factors.policy == QuantizePolicy::PER_CHANNEL;
    const bool byRow = factors.policy == QuantizePolicy::PER_TOKEN;
    const int64_t factorCount = byColumn ? rows.columns : byRow ? rows.rows : 1;
    Numbers values = call.Read("src", src, rows);
    const Numbers scales = call.Read("scale", factors.scale, factorCount);
    const Numbers offsets = call.ReadOr("offset", factors.offset, factorCount, 0);
    const auto rounded = [&](Number value) { return RoundTo(working, value); };
    for (int64_t index = 0; index < rows.Count(); ++index) {
        const int64_t at = byColumn ? index % rows.columns : byRow ? index / rows.columns : 0;
        const Number value = rounded(values[index]);
        const Number scale = rounded(scales[at]);
        const Number offset = rounded(offsets[at]);
        values[index] = kind == Rescaling::QUANTIZE ? Saturate(rounded(rounded(value * scale) + offset), dst.type, mode)
                                                    : rounded(rounded(value + offset) * scale);
    }
    // Each row of the result starts on a block of its own.
    const int64_t stride = RoundUpToBlock(rows.stride * SizeOf(dst.type)) / SizeOf(dst.type);
    call.Write("dst", dst, {rows.rows, rows.columns, stride}, values);
    call.Finish(scratch);
}

} // namespace ascrun
