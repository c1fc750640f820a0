#include "adv_api/rows/rows.h"

#include "routine.h"

namespace ascrun {

void SumRows(bool averages, const Operand& dst, const Operand& src, const Rows& rows, const Scratch& scratch, Site site)
{
    Routine call(averages ? "Mean" : "Sum", site);
    call.Allow(src.type, types::REALS, types::REALS);
    call.RequireWholeBlocks(src.type, rows);
    const Numbers values = call.Read("src", src, rows);
    Numbers sums(rows.rows);
    for (int64_t index = 0; index < rows.Count(); ++index) {
        sums[index / rows.columns] += values[index] / (averages ? rows.columns : 1);
    }
    call.Write("dst", dst, rows.rows, sums);
    call.Finish(scratch);
}

void ScanRows(const AscendC::CumSumConfig& config, const Operand& dst, const Operand& lastRow, const Operand& src,
              const Rows& rows, const Scratch& scratch, Site site)
{
    Routine call("CumSum", site);
    call.Allow(src.type, types::REALS, types::REALS);
    call.RequireWholeBlocks(src.type, rows);
    Numbers values = call.Read("src", src, rows);
    const int64_t step = config.isLastAxis ? 1 : rows.columns;
    for (int64_t index = step; index < rows.Count(); ++index) {
        if (!config.isLastAxis || index % rows.columns != 0) {
            values[index] = RoundTo(Type::F32, values[index] + values[index - step]);
        }
    }
    call.Spoil("src", src.place, config.isReuseSource ? rows.Count() * SizeOf(src.type) : 0);
    call.Write("dst", dst, rows, values);
    if (config.outputLastRow && rows.rows != 0) {
        call.Write("lastRow", lastRow, rows.columns, {values.end() - rows.columns, values.end()});
    }
    call.Finish(scratch);
}

void RankRows(const Ranking& how, const Rows& rows, const Scratch& scratch, Site site)
{
    Routine call("TopK", site);
    call.Allow(how.src.type, types::REALS, types::REALS);
    call.Require(rows.stride % 32 == 0 && how.k >= 1 && how.k <= rows.columns,
                 "inner is a multiple of 32, and k is in the range 1 to n");
    const Numbers values = call.Read("src", how.src, rows);
    const Numbers finished = call.ReadOr("finish", how.finished, rows.rows, 0);
    // The normal mode has one row of indices for all rows.
    const Rows indexRows = how.padsRows ? Rows(rows.columns) : rows;
    const Numbers given = call.ReadOr("srcIndex", how.givenIndices, indexRows, 0);
    Numbers best;
    Numbers indices;
    std::vector<int64_t> order(rows.columns);
    for (int64_t row = 0; row < rows.rows; ++row) {
        std::iota(order.begin(), order.end(), row * rows.columns);
        const Number sign = how.isLargest ? 1 : -1;
        std::stable_sort(order.begin(), order.end(),
                         [&](int64_t a, int64_t b) { return RanksBefore(sign * values[a], sign * values[b]); });
        for (int64_t rank = 0; rank < how.k; ++rank) {
            best.push_back(values[order[rank]]);
            indices.push_back(finished[row] != 0        ? rows.columns
                              : how.givenIndices.isNull ? order[rank] % rows.columns
                                                        : given[order[rank] % given.size()]);
        }
    }
    const auto rowsOf = [&](const Operand& operand) {
        const int64_t size = SizeOf(operand.type);
        return Rows(rows.rows, how.k, how.padsRows ? RoundUpToBlock(how.k * size) / size : how.k);
    };
    call.Write("dstValue", how.values, rowsOf(how.values), best);
    call.Write("dstIndex", how.indices, rowsOf(how.indices), indices);
    call.Finish(scratch);
}

// The modes are 1 and 2 for a byte an element, 3 for bits that run on from row to row, and 4 for rows of bits.
void DropElements(uint32_t mode, const Operand& dst, const Operand& src, const Local& mask, float kept,
                  const AscendC::DropOutShapeInfo& shape, const Scratch& scratch, Site site)
{
    Routine call("DropOut", site);
    call.Allow(src.type, types::REALS, types::REALS | types::BF16);
    const Rows rows(shape.firstAxis, shape.srcLastAxis, shape.srcLastAxis);
    Numbers values = call.Read("src", src, rows);
    const bool byBytes = mode == 0 ? shape.maskLastAxis >= shape.srcLastAxis : mode <= 2;
    const int64_t bitsPerElement = byBytes ? 8 : 1;
    const int64_t bitsPerRow = mode == 3 ? rows.columns : int64_t{shape.maskLastAxis} * 8;
    call.Require(bitsPerRow >= rows.columns * bitsPerElement, "a row of the mask is shorter than a row of src");
    const Routine::Bytes keeps = call.ReadBytes("mask", mask, Strided(1, (rows.rows * bitsPerRow + 7) / 8, 0));
    for (int64_t index = 0; index < rows.Count(); ++index) {
        const int64_t bit = index / rows.columns * bitsPerRow + index % rows.columns * bitsPerElement;
        const bool isKept = (byBytes ? keeps[bit / 8] : keeps[bit / 8] >> bit % 8 & 1) != 0;
        values[index] = isKept ? values[index] * RoundTo(src.type, 1 / kept) : 0;
    }
    call.Write("dst", dst, rows, values);
    call.Finish(scratch);
}

void ChooseByBytes(const Operand& dst, const Operand& a, const Operand& b, const Operand& mask,
                   const AscendC::DropOutShapeInfo& shape, const Scratch& scratch, Site site)
{
    Routine call("Select", site);
    call.Allow(dst.type, types::REALS, types::REALS);
    const Rows rows(shape.firstAxis, shape.srcLastAxis, shape.srcLastAxis);
    call.RequireWholeBlocks(dst.type, rows);
    Numbers values = call.Read("src0", a, rows);
    const Numbers others = call.Read("src1", b, rows);
    const Numbers choices = call.Read("mask", mask, {rows.rows, rows.columns, shape.maskLastAxis});
    for (int64_t index = 0; index < rows.Count(); ++index) {
        values[index] = choices[index] == 0 ? values[index] : others[index];
    }
    call.Write("dst", dst, rows, values);
    call.Finish(scratch);
}

void RepeatAlongAxis(const Operand& dst, const Operand& src, int32_t dims, int32_t axis, const uint32_t* dstShape,
                     const uint32_t* srcShape, const Scratch& scratch, Site site)
{
    using namespace types;
    Routine call("Broadcast", site);
    call.Allow(src.type, MOVABLE_ON_2201 | B8, MOVABLE_ON_3510);
    const Rows from(dims == 1 ? 1 : srcShape[0], srcShape[dims - 1], srcShape[dims - 1]);
    const Rows to(dims == 1 ? 1 : dstShape[0], dstShape[dims - 1], dstShape[dims - 1]);
    const bool isCopy = from.rows == to.rows && from.columns == to.columns;
    const bool isAlongAxis = dims == 2 && srcShape[axis] == 1 && srcShape[1 - axis] == dstShape[1 - axis];
    call.Require(isCopy || from.Count() == 1 || isAlongAxis,
                 "the shapes must be equal but for the axis, along which src has one element");
    if (call.Arch() == 2201 && dims == 2 && axis == 0 && !isCopy && from.Count() != 1) {
        call.RequireWholeBlocks(src.type, from);
    }
    call.Require(to.Count() <= CurrentChip().ubBytes, "dst is out of bounds: it is larger than the UB");
    const Numbers given = call.Read("src", src, from);
    Numbers values(to.Count());
    for (int64_t index = 0; index < to.Count(); ++index) {
        values[index] = given[index / to.columns % from.rows * from.columns + index % to.columns % from.columns];
    }
    call.Write("dst", dst, to, values);
    call.Finish(scratch);
}

void Progression(const Operand& dst, double first, double step, int64_t count, Site site)
{
    using namespace types;
    Routine call("Arange", site);
    call.Allow(dst.type, REALS | I16 | I32, REALS | I16 | I32 | I64);
    call.Require(count >= 0 && count <= CurrentChip().ubBytes, "the count is out of bounds");
    Numbers values(count);
    for (int64_t index = 0; index < count; ++index) {
        values[index] = first + Number(step) * index;
    }
    call.Write("dst", dst, count, values);
    call.Finish();
}

} // namespace ascrun
