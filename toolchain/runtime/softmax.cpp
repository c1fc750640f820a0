#include "adv_api/activation/softmax.h"

#include "routine.h"

namespace ascrun {
namespace {

Rows BlockPerRow(const Operand& operand, const Rows& rows, bool whole)
{
    const int64_t perBlock = BLOCK_BYTES / SizeOf(operand.type);
    return {rows.rows, whole ? perBlock : 1, perBlock};
}

void WriteBlockPerRow(Routine& call, const char* role, const Operand& operand, const Rows& rows, const Numbers& values)
{
    const Rows blocks = BlockPerRow(operand, rows, true);
    Numbers repeated;
    for (const Number value : values) {
        repeated.insert(repeated.end(), blocks.columns, value);
    }
    call.Write(role, operand, blocks, repeated);
}

} // namespace

Rows SoftmaxRows(const AscendC::SoftMaxShapeInfo& given, const AscendC::ShapeInfo& own, Site site)
{
    if (given.srcM != 0 && given.srcK != 0) {
        return {given.oriSrcM, given.oriSrcK, given.srcK};
    }
    if (own.shapeDim == 0 || own.originalShapeDim == 0) {
        Fault(site, "SoftMax needs a SoftMaxShapeInfo, or SetShapeInfo on its source");
    }
    int64_t rows = 1;
    for (int dim = 0; dim + 1 < own.originalShapeDim; ++dim) {
        rows *= own.originalShape[dim];
    }
    return {rows, own.originalShape[own.originalShapeDim - 1], own.shape[own.shapeDim - 1]};
}

void Softmax(SoftmaxKind kind, const Operand& dst, const Operand* sumAndMax, const Operand& src,
             const EarlierParts* earlier, const Rows& rows, const Scratch& scratch, Site site)
{
    static const char* const names[] = {"SoftMax", "LogSoftMax", "SoftmaxFlashV2"};
    Routine call(names[static_cast<int>(kind)], site);
    call.Allow(src.type, types::REALS, types::REALS);
    call.RequireWholeBlocks(src.type, rows);
    Numbers values = call.Read("src", src, rows);
    Numbers sums(rows.rows, 0);
    Numbers maxima(rows.rows, -INFINITY);
    Numbers corrections(rows.rows);
    if (earlier != nullptr) {
        sums = call.Read("inExpSum", earlier->sum, BlockPerRow(earlier->sum, rows, false));
        maxima = call.Read("inMax", earlier->max, BlockPerRow(earlier->max, rows, false));
    }
    for (int64_t row = 0; row < rows.rows; ++row) {
        Number* begin = values.data() + row * rows.columns;
        Number* end = begin + rows.columns;
        const Number before = maxima[row];
        maxima[row] = std::accumulate(begin, end, before, Larger);
        std::transform(begin, end, begin, [&](Number value) { return std::exp(value - maxima[row]); });
        corrections[row] = std::exp(before - maxima[row]);
        sums[row] = std::accumulate(begin, end, sums[row] * corrections[row]);
        // CANN's LogSoftMax takes the logarithm to base 10.
        std::transform(begin, end, begin, [&](Number value) {
            return kind == SoftmaxKind::FLASH ? value
                   : kind == SoftmaxKind::LOG ? std::log10(value / sums[row])
                                              : value / sums[row];
        });
    }
    call.WritePadded("dst", dst, rows, values);
    if (sumAndMax != nullptr) {
        WriteBlockPerRow(call, "sum", sumAndMax[0], rows, sums);
        WriteBlockPerRow(call, "max", sumAndMax[1], rows, maxima);
    }
    if (earlier != nullptr) {
        WriteBlockPerRow(call, "expMax", earlier->correction, rows, corrections);
    }
    call.Finish(scratch);
}

void SoftmaxGradient(bool sumsOnly, const Operand& dst, const Operand& gradient, const Operand& src, const Rows& rows,
                     const Scratch& scratch, Site site)
{
    Routine call(sumsOnly ? "SoftmaxGradFront" : "SoftmaxGrad", site);
    call.Allow(src.type, types::REALS, types::REALS);
    call.RequireWholeBlocks(src.type, rows);
    const Numbers slopes = call.Read("grad", gradient, rows);
    Numbers values = call.Read("src", src, rows);
    Numbers sums(rows.rows);
    for (int64_t index = 0; index < rows.Count(); ++index) {
        sums[index / rows.columns] += slopes[index] * values[index];
    }
    for (int64_t index = 0; index < rows.Count(); ++index) {
        values[index] *= slopes[index] - sums[index / rows.columns];
    }
    sumsOnly ? WriteBlockPerRow(call, "dst", dst, rows, sums) : call.WritePadded("dst", dst, rows, values);
    call.Finish(scratch);
}

bool ReplaceRows(const Operand& result, const Operand& max, uint32_t maxBits, const Operand& value, const Rows& rows,
                 Site site)
{
    Routine call("AdjustSoftMaxRes", site);
    call.Allow(result.type, types::REALS, types::REALS);
    Numbers values = call.Read("softMaxRes", result, rows);
    const int64_t size = SizeOf(max.type);
    const Routine::Bytes maxima = call.ReadBytes("max", max.place, Strided(rows.rows, size, BLOCK_BYTES));
    bool found = false;
    for (int64_t row = 0; row < rows.rows; ++row) {
        if (std::memcmp(&maxima[row * size], &maxBits, size) == 0) {
            std::fill_n(values.begin() + row * rows.columns, rows.columns, call.Read("to", value, 1)[0]);
            found = true;
        }
    }
    call.Write("softMaxRes", result, rows, values);
    call.Finish();
    return found;
}

} // namespace ascrun
