#include "lanes.h"

namespace ascrun {

Lanes::Lanes(const char* name, const Extent& extent, uint32_t widestElementBytes, Site site)
    : isCount_(extent.isCount), count_(extent.mask.count), perRepeat_(REPEAT_BYTES / widestElementBytes),
      repeats_(extent.repeats)
{
    if (isCount_) {
        if (count_ < 0) {
            Fault(site, "%s: the count is negative (%ld)", name, count_);
        }
        repeats_ = (count_ + perRepeat_ - 1) / perRepeat_;
        runs_ = {{0, perRepeat_}};
        lastRuns_ = {{0, count_ - (repeats_ - 1) * perRepeat_}};
        return;
    }
    const uint64_t* bits = extent.mask.bits;
    if (widestElementBytes == 1) {
        Fault(site, "%s: 8-bit elements have only the form with a count", name);
    }
    if (repeats_ < 0 || repeats_ > MAX_REPEATS) {
        Fault(site, "%s: the number of repeats is %ld, and its range is 0 to %ld", name, repeats_, MAX_REPEATS);
    }
    if (bits == nullptr && (count_ < 0 || count_ > perRepeat_)) {
        Fault(site, "%s: the mask is %ld, and a repeat has %ld lanes of this type", name, count_, perRepeat_);
    }
    const int64_t perBlock = BLOCK_BYTES / widestElementBytes;
    for (int64_t lane = 0; lane < perRepeat_; ++lane) {
        if (bits == nullptr ? lane >= count_ : (bits[lane / 64] >> lane % 64 & 1) == 0) {
            continue;
        }
        if (lane % perBlock != 0 && !runs_.empty() && runs_.back().end == lane) {
            ++runs_.back().end;
        } else {
            runs_.push_back({lane, lane + 1});
        }
    }
}

int64_t Lanes::Offset(const Operand& operand, int64_t repeat, int64_t lane) const
{
    const int64_t size = SizeOf(operand.type);
    if (isCount_) {
        return (repeat * perRepeat_ + lane) * size;
    }
    const int64_t block = repeat * operand.repeatStride + lane * size / BLOCK_BYTES * operand.blockStride;
    return block * BLOCK_BYTES + lane * size % BLOCK_BYTES;
}

Ranges Lanes::Footprint(const Operand& operand) const
{
    Ranges ranges;
    if (operand.scalar != nullptr) {
        return ranges;
    }
    if (isCount_) {
        Append(ranges, 0, count_ * SizeOf(operand.type));
        return ranges;
    }
    for (int64_t repeat = 0; repeat < repeats_; ++repeat) {
        for (const Range& run : runs_) {
            Append(ranges, Offset(operand, repeat, run.begin), (run.end - run.begin) * SizeOf(operand.type));
        }
    }
    return ranges;
}

int64_t Lanes::LaneOf(int64_t repeat, int64_t packed) const
{
    for (const Range& run : RunsOf(repeat)) {
        if (packed < run.end - run.begin) {
            return run.begin + packed;
        }
        packed -= run.end - run.begin;
    }
    return perRepeat_;
}

} // namespace ascrun
