// Sorting. A sorted entry has 8 bytes: the score first, and the index in the last four. The greatest score comes first.
#pragma once

#include "ascrun/vector.h"

namespace AscendC {

struct MrgSort4Info {
    MrgSort4Info() {}
    MrgSort4Info(const uint16_t lengths[4], bool stopsWhenOneEnds, uint16_t validBits, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]}, ifExhaustedSuspension(stopsWhenOneEnds),
          validBit(validBits), repeatTimes(static_cast<uint8_t>(repeats)) {}

    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint8_t repeatTimes = 1;
};

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1;
    LocalTensor<T> src2;
    LocalTensor<T> src3;
    LocalTensor<T> src4;
};

} // namespace AscendC

namespace ascrun {

// With `scratch` it sorts all the entries, and without it each 32 of them.
void SortEntries(const char* name, const Operand& dst, const Local& scores, const Local& indices, const Local* scratch,
                 int64_t repeats, Site site);
void MergeEntries(const Operand& dst, const Local (&lists)[4], const AscendC::MrgSort4Info& params, Site site);
const uint16_t* MergedCounts(Site site);
void CheckScores(const Operand& scores, int64_t repeats, Site site);
void SplitEntries(const Operand& scores, const Local& indices, const Local& entries, int64_t repeats, Site site);

} // namespace ascrun

namespace AscendC {

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
            int32_t repeats, ASCRUN_SITE)
{
    ascrun::SortEntries("Sort32", ascrun::Tensor(dst), scores.Place(), indices.Place(), nullptr, repeats, site);
}

template <typename T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
          LocalTensor<T>& scratch, int32_t repeats, ASCRUN_SITE)
{
    ascrun::SortEntries("Sort", ascrun::Tensor(dst), scores.Place(), indices.Place(),
                        isFullSort ? &scratch.Place() : nullptr, repeats, site);
}

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params, ASCRUN_SITE)
{
    ascrun::MergeEntries(ascrun::Tensor(dst), {src.src1.Place(), src.src2.Place(), src.src3.Place(), src.src4.Place()},
                         params, site);
}

template <typename T, bool stopsWhenOneEnds = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[4], uint32_t merged[4],
             uint16_t validBits, int32_t repeats, ASCRUN_SITE)
{
    MrgSort(dst, src, MrgSort4Info(lengths, stopsWhenOneEnds, validBits, static_cast<uint16_t>(repeats)), site);
    if constexpr (stopsWhenOneEnds) {
        std::copy_n(ascrun::MergedCounts(site), 4, merged);
    }
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth, ASCRUN_SITE)
{
    const uint16_t* counts = ascrun::MergedCounts(site);
    std::tie(first, second, third, fourth) = std::tie(counts[0], counts[1], counts[2], counts[3]);
}

// Only dav-2002 needs the scores in another layout. The other archs sort them as they are.
template <typename T>
void Concat(LocalTensor<T>& scores, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t repeats, ASCRUN_SITE)
{
    ascrun::CheckScores(ascrun::Tensor(src), repeats, site);
    scores = src;
}

template <typename T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& entries,
             int32_t repeats, ASCRUN_SITE)
{
    ascrun::SplitEntries(ascrun::Tensor(scores), indices.Place(), entries.Place(), repeats, site);
}

template <typename T>
constexpr uint32_t GetSortLen(uint32_t entries) { return entries * 8 / sizeof(T); }
template <typename T>
constexpr uint32_t GetSortOffset(uint32_t entries) { return GetSortLen<T>(entries); }

} // namespace AscendC
