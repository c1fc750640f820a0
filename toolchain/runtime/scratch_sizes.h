// How much scratch space the high-level calls take on CANN. The calls need none here, but a kernel must leave the room.
#pragma once

#include <algorithm>

#include "ascrun/workload.h"
#include "core.h"

namespace ascrun::scratch {

using Sizer = ScratchSizes (*)(const Workload& work, int arch);

constexpr int64_t FLOAT_BYTES = 4;
constexpr int64_t REPEAT = REPEAT_BYTES;
constexpr int64_t FLOATS_OF_REPEAT = REPEAT / FLOAT_BYTES;

constexpr int64_t UpTo(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }
constexpr ScratchSizes Fixed(int64_t bytes) { return {bytes, bytes}; }
inline bool IsHalf(const Workload& work) { return work.elementBytes == 2; }
inline int64_t PerBlock(int64_t elementBytes) { return BLOCK_BYTES / std::clamp<int64_t>(elementBytes, 1, 8); }

inline ScratchSizes Nothing(const Workload&, int) { return {}; }

// So many copies of the source, each of at least a repeat: for 2-byte elements, for floats, and for floats that the
// call may overwrite.
template <int ofHalf, int ofFloat, int ofReused = ofFloat>
ScratchSizes Copies(const Workload& work, int)
{
    constexpr int64_t ofFloats[] = {ofFloat, ofReused};
    const int64_t copies = IsHalf(work) ? ofHalf : ofFloats[work.Has(Workload::REUSES_SOURCE) ? 1 : 0];
    return {copies * REPEAT, copies * std::max(work.Count() * work.elementBytes, REPEAT)};
}

template <int least, int perElement, int unit = 1>
ScratchSizes AtLeast(const Workload& work, int)
{
    return {least, UpTo(std::max<int64_t>(least, work.Count() * perElement), unit)};
}

inline ScratchSizes Acosh(const Workload& work, int)
{
    const int64_t copies = IsHalf(work) ? 2 : 1;
    return {copies * REPEAT, std::max(copies * work.Count(), REPEAT) * work.elementBytes};
}

inline ScratchSizes Clamp(const Workload& work, int arch)
{
    return (IsHalf(work) ? AtLeast<128, 1> : AtLeast<64, 1>)(work, arch);
}

inline ScratchSizes Exp(const Workload& work, int arch)
{
    Workload asFloats = work;
    asFloats.elementBytes = FLOAT_BYTES;
    return (IsHalf(work) ? Copies<0, 4> : Copies<0, 3, 2>)(asFloats, arch);
}

inline ScratchSizes Lgamma(const Workload& work, int arch)
{
    return arch == 3510 ? Fixed(work.Count() * FLOAT_BYTES) : Copies<26, 8, 7>(work, arch);
}

inline ScratchSizes Log2(const Workload& work, int arch)
{
    return IsHalf(work) ? AtLeast<REPEAT, FLOAT_BYTES>(work, arch) : Fixed(0);
}

inline ScratchSizes Round(const Workload& work, int arch)
{
    return (arch == 2201 ? Copies<1, 0> : arch == 2002 ? Copies<2, 1> : Nothing)(work, arch);
}

inline ScratchSizes Power(const Workload& work, int arch)
{
    const bool ofIntegers = work.Has(Workload::OF_INTEGERS);
    if (arch == 3510) {
        return Fixed(ofIntegers ? 0 : 3 * FLOAT_BYTES * work.Count());
    }
    const int64_t floats = (arch == 2002 ? 5 : 4) + (work.Has(Workload::SCALAR_SOURCE) ? 1 : 0);
    const int64_t copies = ofIntegers ? floats + 2 : !IsHalf(work) ? floats : arch == 2002 ? 16 : 14;
    const int64_t piece = FLOATS_OF_REPEAT * work.elementBytes;
    const int64_t masks = ofIntegers ? 0 : REPEAT;
    return {copies * piece + masks, copies * std::max(work.Count() * work.elementBytes, piece) + masks};
}

// A row of floats, a block for its maximum, and a repeat to reduce in. dav-3510 holds all rows at once.
inline ScratchSizes SoftMax(const Workload& work, int arch)
{
    const int64_t row = work.columns + PerBlock(work.elementBytes);
    const int64_t most = work.rows * (row + FLOATS_OF_REPEAT);
    if (arch != 3510) {
        return {(row + FLOATS_OF_REPEAT) * FLOAT_BYTES, most * FLOAT_BYTES};
    }
    const int64_t padded = work.rows * (work.columns + 8) + 4 * FLOATS_OF_REPEAT + UpTo(work.rows, 8);
    return {std::max(padded, work.rows * row) * FLOAT_BYTES, std::max(padded, most) * FLOAT_BYTES};
}

inline ScratchSizes SoftmaxGrad(const Workload& work, int arch)
{
    const bool isFront = work.Has(Workload::FRONT);
    const int64_t blocks = (IsHalf(work) || !isFront ? 2 : 1) * PerBlock(work.elementBytes);
    const int64_t row = (IsHalf(work) ? 3 : 1) * work.columns + blocks + FLOATS_OF_REPEAT;
    const int64_t least = arch != 3510 ? row : UpTo(work.rows, FLOATS_OF_REPEAT) * (isFront ? 1 : 2);
    return {least * FLOAT_BYTES, work.rows * row * FLOAT_BYTES};
}

inline ScratchSizes SoftmaxFlash(const Workload& work, int arch)
{
    const int64_t block = PerBlock(work.otherBytes);
    const int64_t widened = IsHalf(work) ? work.columns : 0;
    const bool isBasic = work.Has(Workload::BASIC_BLOCK) && work.columns % FLOATS_OF_REPEAT == 0;
    const bool allBasic = isBasic && work.rows % 8 == 0;
    const int64_t row = block + widened + FLOATS_OF_REPEAT;
    const int64_t anyRow = row + (IsHalf(work) ? block : 0);
    if (arch != 3510) {
        const int64_t basicRow = row + (work.columns == 1024 ? FLOATS_OF_REPEAT : 0);
        int64_t rows = work.rows;
        while (allBasic && rows * work.columns >= FLOATS_OF_REPEAT * REPEAT) {
            rows /= 2;
        }
        return {(isBasic ? 8 * basicRow : anyRow) * FLOAT_BYTES, rows * (allBasic ? basicRow : anyRow) * FLOAT_BYTES};
    }
    if (work.Has(Workload::UPDATES)) {
        const int64_t blocks = IsHalf(work) && work.otherBytes != 2 ? 3 : 2;
        const int64_t least =
            UpTo(work.rows, FLOATS_OF_REPEAT) * (IsHalf(work) ? 2 : 1) + work.rows * (blocks * block + widened);
        return {least * FLOAT_BYTES, (work.rows <= 2 ? least : work.rows * (allBasic ? row : anyRow)) * FLOAT_BYTES};
    }
    const int64_t packed = work.rows * (block + work.columns);
    const auto padded = [&](int64_t extra) {
        return work.rows * (work.columns + extra) + 4 * FLOATS_OF_REPEAT + UpTo(work.rows, 8);
    };
    return {std::max(padded(work.Has(Workload::BASIC_BLOCK) ? 4 : 8), packed) * FLOAT_BYTES,
            std::max(padded(8), packed + work.rows * FLOATS_OF_REPEAT) * FLOAT_BYTES};
}

inline int64_t OfFloats(int64_t count) { return RoundUpToBlock(count * FLOAT_BYTES); }

// Copies of a row or of all rows, beside the means and variances.
inline ScratchSizes LayerNorm(const Workload& work, int)
{
    const int64_t copies = work.Has(Workload::REUSES_SOURCE) && !IsHalf(work) ? 2 : 3;
    const int64_t statistics = 2 * OfFloats(work.rows);
    return {copies * OfFloats(work.columns) + statistics, copies * OfFloats(work.Count()) + statistics};
}

inline ScratchSizes Normalize(const Workload& work, int arch)
{
    if (arch == 3510) {
        return {};
    }
    const int64_t row = OfFloats(UpTo(work.columns, PerBlock(work.elementBytes)));
    const int64_t copies = work.otherBytes == FLOAT_BYTES ? 2 : 4;
    return {std::max(OfFloats(work.rows), copies * row), 2 * (UpTo(work.rows, 8) + 1) * row};
}

inline ScratchSizes LayerNormWithRstd(const Workload& work, int arch)
{
    if (arch == 3510) {
        const int64_t folded = UpTo(UpTo(work.usedColumns, FLOATS_OF_REPEAT) / FLOATS_OF_REPEAT, 2 * FLOATS_OF_REPEAT);
        return Fixed((folded + work.rows * (work.Has(Workload::GIVES_VARIANCE) ? 2 : 1)) * FLOAT_BYTES);
    }
    const ScratchSizes last = Normalize(Workload(work).Beside(0, work.elementBytes), arch);
    return {last.least + OfFloats(work.rows), last.most + OfFloats(work.rows)};
}

inline ScratchSizes RmsNorm(const Workload& work, int)
{
    const int64_t copies = IsHalf(work) ? 2 : 1;
    return {(copies * work.columns + 8) * FLOAT_BYTES,
            (copies * work.Count() + UpTo(work.rows, PerBlock(work.elementBytes))) * FLOAT_BYTES};
}

inline ScratchSizes LayerNormGrad(const Workload& work, int arch)
{
    const bool reuses = work.Has(Workload::REUSES_SOURCE) && !IsHalf(work);
    if (arch == 3510) {
        return Fixed(reuses ? 0 : 2 * OfFloats(work.columns));
    }
    const int64_t row = (IsHalf(work) ? 9 : reuses ? 4 : 6) * work.columns * work.elementBytes;
    return {std::min(work.rows, work.columns) * row, std::max(work.rows, work.columns) * row};
}

inline ScratchSizes LayerNormGradBeta(const Workload& work, int)
{
    const int64_t row = (IsHalf(work) ? 4 : 2) * work.columns * FLOAT_BYTES;
    return {row, work.rows * row};
}

inline ScratchSizes Dequantize(const Workload& work, int)
{
    const int64_t scales = work.columns + 8 + FLOATS_OF_REPEAT;
    return {(work.columns + scales) * FLOAT_BYTES, (work.Count() + scales) * FLOAT_BYTES};
}

// Only bfloat16_t goes through floats.
inline ScratchSizes AntiQuant(const Workload& work, int)
{
    if (!work.Has(Workload::HIGH_PRECISION)) {
        return {};
    }
    if (work.otherLength == 1) {
        return {4 * REPEAT, work.Count() * FLOAT_BYTES};
    }
    const bool isTransposed = work.Has(Workload::TRANSPOSED);
    return Fixed((isTransposed ? 80 * work.otherLength : 2 * work.otherLength + 64 * work.rows) * FLOAT_BYTES);
}

// The largest power of two below a length: where a reduction first folds it.
inline int64_t Fold(int64_t length)
{
    int64_t half = 1;
    while (2 * half < length) {
        half *= 2;
    }
    return half;
}

inline ScratchSizes ReduceExtreme(const Workload& work, int)
{
    const int64_t rowBytes = work.usedColumns * work.elementBytes;
    if (work.Has(Workload::REUSES_SOURCE)) {
        return {};
    }
    if (!work.Has(Workload::LAST_AXIS)) {
        return Fixed(Fold(work.rows) * RoundUpToBlock(rowBytes));
    }
    return Fixed(work.rows * (rowBytes <= BLOCK_BYTES ? 0 : rowBytes < REPEAT ? BLOCK_BYTES : REPEAT));
}

inline ScratchSizes ReduceSum(const Workload& work, int)
{
    if (work.Has(Workload::REUSES_SOURCE)) {
        return {};
    }
    if (!work.Has(Workload::LAST_AXIS)) {
        return Fixed(Fold(work.rows) * OfFloats(work.usedColumns));
    }
    const int64_t folded = Fold(work.usedColumns + (work.rows == 1 ? 1 : 0));
    return Fixed(work.usedColumns <= FLOATS_OF_REPEAT ? 0 : work.rows * folded * FLOAT_BYTES);
}

// A partial sum for each repeat of a row.
inline ScratchSizes Sum(const Workload& work, int)
{
    return Fixed(RoundUpToBlock(UpTo(work.usedColumns * work.elementBytes, REPEAT) / REPEAT * work.elementBytes));
}

inline ScratchSizes Mean(const Workload& work, int)
{
    const int64_t widened = work.otherBytes > work.elementBytes ? UpTo(work.usedColumns, 16) * FLOAT_BYTES : 0;
    return Fixed(RoundUpToBlock(UpTo(work.usedColumns * work.otherBytes, REPEAT) / REPEAT) + widened);
}

// Along the last axis it transposes 16 rows at a time, there and back.
inline ScratchSizes CumSum(const Workload& work, int)
{
    if (!work.Has(Workload::LAST_AXIS)) {
        return Fixed(IsHalf(work) ? work.Count() * FLOAT_BYTES : 0);
    }
    const int64_t row = (IsHalf(work) ? 3 : 2) * work.columns * work.elementBytes;
    return {16 * row, UpTo(work.rows, 16) * row};
}

inline ScratchSizes TopK(const Workload& work, int arch)
{
    const bool isShort = work.Has(Workload::SHORT_ROWS);
    const int64_t entries = isShort ? work.Count() : work.columns;
    if (arch == 2002) {
        return Fixed(entries * (16 * work.elementBytes + (isShort ? 0 : 4)));
    }
    const int64_t sorted = entries * ((isShort ? 8 : 16) + (work.Has(Workload::GIVEN_INDICES) ? 0 : 4));
    const int64_t negated = work.Has(Workload::SMALLEST) ? entries * FLOAT_BYTES : 0;
    return Fixed(sorted + (isShort && arch != 3510 ? negated + 64 : 0));
}

inline ScratchSizes Select(const Workload& work, int)
{
    const bool copiesMask = work.Has(Workload::KEEPS_MASK) && work.otherLength != work.columns && work.otherLength > 1;
    const int64_t mask = copiesMask ? RoundUpToBlock(work.Count() * work.otherBytes) : 0;
    const auto bytes = [&](int64_t count) { return 2 * std::max(UpTo(count, 32), REPEAT) + 2 * REPEAT + mask; };
    return {bytes(std::min<int64_t>(work.Count(), 4096)), bytes(work.Count())};
}

// Bytes are broadcast as halves.
inline ScratchSizes Broadcast(const Workload& work, int arch)
{
    const int64_t size = std::max<int64_t>(work.elementBytes, 2);
    const int64_t cast = work.elementBytes == 1 ? (UpTo(work.otherLength, 16) + UpTo(work.Count(), 16)) * size : 0;
    if (work.otherLength == work.Count() || work.otherLength == 1) {
        return Fixed(cast == 0 ? 0 : cast + BLOCK_BYTES);
    }
    if (arch == 3510) {
        return {};
    }
    if (!work.Has(Workload::LAST_AXIS)) {
        return Fixed(cast + BLOCK_BYTES);
    }
    if (arch == 2002) {
        return {cast + BLOCK_BYTES + UpTo(work.columns, 8) * 4, cast + BLOCK_BYTES + work.Count() * size};
    }
    const int64_t row = work.columns * size % BLOCK_BYTES == 0 ? 0 : RoundUpToBlock(work.columns * size);
    return {cast + PerBlock(size) * (BLOCK_BYTES + row), cast + UpTo(work.rows, 8) * BLOCK_BYTES + work.rows * row};
}

} // namespace ascrun::scratch
