// Which bytes of an operand a vector instruction reaches. It works in repeats, each of up to 256 bytes of its widest
// operand; a mask picks lanes of a repeat, and strides place the 32-byte blocks and the repeats.
#pragma once

#include "ascrun/vector.h"
#include "numbers.h"

namespace ascrun {

class Lanes {
public:
    static constexpr int64_t MAX = REPEAT_BYTES;

    Lanes(const char* name, const Extent& extent, uint32_t widestElementBytes, Site site);

    // Puts an instruction's own mask in the core's register.
    static void ApplyMask(const char* name, const Extent& extent, int64_t perRepeat, Site site);

    int64_t Repeats() const { return repeats_; }
    int64_t PerRepeat() const { return perRepeat_; }

    // No ranges for a scalar.
    Ranges Footprint(const Operand& operand) const;
    Ranges Footprint(const Operand& operand, int64_t repeat) const;

    // The active lanes of one repeat, packed. Returns how many there are.
    template <typename Wide>
    int64_t Read(const Core& core, const Operand& operand, int64_t repeat, Wide* values) const
    {
        int64_t done = 0;
        for (const Range& run : RunsOf(repeat)) {
            if (operand.scalar == nullptr) {
                Load(operand.type, core.ub + operand.place.address + Offset(operand, repeat, run.begin),
                     run.end - run.begin, values + done);
            }
            done += run.end - run.begin;
        }
        if (operand.scalar != nullptr) {
            Load(operand.type, operand.scalar, 1, values);
            std::fill(values + 1, values + std::max<int64_t>(done, 1), values[0]);
        }
        return done;
    }

    template <typename Wide>
    void Write(const Core& core, const Operand& operand, int64_t repeat, const Wide* values) const
    {
        for (const Range& run : RunsOf(repeat)) {
            Store(operand.type, values, run.end - run.begin,
                  core.ub + operand.place.address + Offset(operand, repeat, run.begin));
            values += run.end - run.begin;
        }
    }

    // The lane number of the n-th active lane of a repeat.
    int64_t LaneOf(int64_t repeat, int64_t packed) const;

    // In bytes from the operand's address.
    int64_t Offset(const Operand& operand, int64_t repeat, int64_t lane) const;

    // Calls visit(repeat, lane) for each active lane, in order.
    template <typename Visit>
    void Each(Visit visit) const
    {
        for (int64_t repeat = 0; repeat < repeats_; ++repeat) {
            for (const Range& run : RunsOf(repeat)) {
                for (int64_t lane = run.begin; lane < run.end; ++lane) {
                    visit(repeat, lane);
                }
            }
        }
    }

private:
    // More than any UB has blocks.
    static constexpr int64_t MAX_REPEATS = 65535;

    const Ranges& RunsOf(int64_t repeat) const { return repeat == repeats_ - 1 ? lastRuns_ : runs_; }
    template <typename IsActive>
    Ranges RunsWhere(IsActive isActive) const;

    const char* name_;
    Site site_;
    // The form with a count, which has no strides.
    bool isPacked_;
    int64_t count_ = 0;
    int64_t perRepeat_;
    int64_t repeats_;
    // Ranges of lanes. With strides, none crosses a block of any operand.
    Ranges runs_;
    Ranges lastRuns_;
};

} // namespace ascrun
