#include "lanes.h"

#include "basic_api/kernel_operator_sys_var_intf.h"
#include "rules.h"

namespace ascrun {
namespace {

void SetFirstLanes(Registers& registers, const char* name, int64_t lanes, int64_t perRepeat, Site site)
{
    if (lanes < 0 || lanes > std::min<int64_t>(perRepeat, 128)) {
        Fault(site, "%s: the mask is %ld, and a repeat has %ld lanes of this type", name, lanes, perRepeat);
    }
    for (int64_t word = 0; word < 2; ++word) {
        const int64_t bits = std::clamp<int64_t>(lanes - 64 * word, 0, 64);
        registers.mask[word] = bits == 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1;
    }
    registers.maskContent = MaskContent::LANES;
}

// For an instruction that takes the mask as it finds it.
void CheckMaskState(const char* name, const Core& core, Site site)
{
    const Registers& registers = core.registers;
    if (registers.maskIsCount && registers.maskContent == MaskContent::LANES) {
        Fault(site, "%s: the mask is still in counter mode, since SetMaskCount at %s:%d, so its lanes are read as a "
              "count; SetMaskNorm is missing", name, registers.maskModeSite.file, registers.maskModeSite.line);
    }
    if (!registers.maskIsCount && registers.maskContent == MaskContent::COUNT) {
        Fault(site, "%s: the mask holds a count, and is not in counter mode; SetMaskCount or ResetMask is missing",
              name);
    }
    if (registers.maskContent == MaskContent::INHERITED && core.pipe == nullptr) {
        Warn(site, "%s uses a mask that this kernel never set, so on the chip it is whatever an earlier kernel left; "
             "call InitSocState or SetVectorMask first", name);
    }
}

} // namespace

void ResetRegisters(Site site)
{
    Registers& registers = RequireCore("InitSocState", site).registers;
    registers.maskIsCount = false;
    registers.mask[0] = registers.mask[1] = ~uint64_t{0};
    registers.maskContent = MaskContent::LANES;
    registers.atomic = Atomic::NONE;
}

void SetMaskMode(bool isCount, Site site)
{
    Registers& registers = RequireCore("SetMaskCount", site).registers;
    registers.maskIsCount = isCount;
    registers.maskModeSite = site;
}

void SetMaskWords(uint64_t high, uint64_t low, Site site)
{
    Registers& registers = RequireCore("SetVectorMask", site).registers;
    registers.mask[0] = low;
    registers.mask[1] = high;
    registers.maskContent = low >> 32 != 0 ? MaskContent::LANES : MaskContent::EITHER;
}

void SetMaskLength(int64_t length, uint32_t elementBytes, bool isCount, Site site)
{
    Registers& registers = RequireCore("SetVectorMask", site).registers;
    if (isCount) {
        SetMaskWords(0, length, site);
        registers.maskContent = MaskContent::COUNT;
    } else {
        SetFirstLanes(registers, "SetVectorMask", length, REPEAT_BYTES / elementBytes, site);
    }
}

void Lanes::ApplyMask(const char* name, const Extent& extent, int64_t perRepeat, Site site)
{
    Core& core = RequireCore(name, site);
    if (!extent.setsMask) {
        return CheckMaskState(name, core, site);
    }
    if (extent.isCount) {
        // On dav-2201 such a call works through the register, and leaves it in its default state.
        if (core.chip.arch == 2201) {
            SetMaskMode(false, site);
            SetMaskWords(~uint64_t{0}, ~uint64_t{0}, site);
        }
    } else if (const uint64_t* bits = extent.mask.bits) {
        SetMaskWords(perRepeat > 64 ? bits[1] : 0, bits[0], site);
    } else if (core.registers.maskIsCount) {
        SetMaskWords(0, extent.mask.count, site);
    } else {
        SetFirstLanes(core.registers, name, extent.mask.count, perRepeat, site);
    }
}

template <typename IsActive>
Ranges Lanes::RunsWhere(IsActive isActive) const
{
    Ranges runs;
    for (int64_t lane = 0; lane < perRepeat_; ++lane) {
        if (!isActive(lane)) {
            continue;
        }
        if (lane % (perRepeat_ / 8) != 0 && !runs.empty() && runs.back().end == lane) {
            ++runs.back().end;
        } else {
            runs.push_back({lane, lane + 1});
        }
    }
    return runs;
}

Lanes::Lanes(const char* name, const Extent& extent, uint32_t widestElementBytes, Site site)
    : name_(name), site_(site), isPacked_(extent.isCount && extent.setsMask),
      perRepeat_(REPEAT_BYTES / widestElementBytes), repeats_(extent.repeats)
{
    if (widestElementBytes == 1 && !extent.isCount) {
        Fault(site, "%s: 8-bit elements have only the form with a count", name);
    }
    ApplyMask(name, extent, perRepeat_, site);
    const Registers& registers = RunningCore()->registers;
    if (!isPacked_ && !registers.maskIsCount) {
        if (repeats_ < 0 || repeats_ > MAX_REPEATS) {
            Fault(site, "%s: the number of repeats is %ld, and its range is 0 to %ld", name, repeats_, MAX_REPEATS);
        }
        runs_ = lastRuns_ =
            RunsWhere([&](int64_t lane) { return (registers.mask[lane / 64 % 2] >> lane % 64 & 1) != 0; });
        if (CurrentChip().arch == 2002) {
            Check(name, limits::LANES_ON_2002, static_cast<int64_t>(runs_.size()), site);
        }
        return;
    }
    count_ = isPacked_ ? extent.mask.count : static_cast<int64_t>(registers.mask[0]);
    if (count_ < 0 || (!isPacked_ && count_ > MAX_REPEATS * perRepeat_)) {
        Fault(site, "%s: the count is %s (%ld)", name, count_ < 0 ? "negative" : "out of bounds", count_);
    }
    repeats_ = (count_ + perRepeat_ - 1) / perRepeat_;
    const int64_t last = count_ - (repeats_ - 1) * perRepeat_;
    runs_ = isPacked_ ? Ranges{{0, perRepeat_}} : RunsWhere([](int64_t) { return true; });
    lastRuns_ = isPacked_ ? Ranges{{0, last}} : RunsWhere([=](int64_t lane) { return lane < last; });
}

int64_t Lanes::Offset(const Operand& operand, int64_t repeat, int64_t lane) const
{
    const int64_t size = SizeOf(operand.type);
    if (isPacked_) {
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
    if (isPacked_) {
        Append(ranges, 0, count_ * SizeOf(operand.type));
        return ranges;
    }
    if (runs_.empty() && repeats_ > 0) {
        Check(name_, limits::EMPTY_MASK_REPEATS, repeats_, site_);
        Check(name_, limits::EMPTY_MASK_STRIDE, operand.blockStride, site_);
    }
    for (int64_t repeat = 0; repeat < repeats_; ++repeat) {
        for (const Range& run : RunsOf(repeat)) {
            Append(ranges, Offset(operand, repeat, run.begin), (run.end - run.begin) * SizeOf(operand.type));
        }
    }
    return ranges;
}

Ranges Lanes::Footprint(const Operand& operand, int64_t repeat) const
{
    Ranges ranges;
    for (const Range& run : RunsOf(repeat)) {
        Append(ranges, Offset(operand, repeat, run.begin), (run.end - run.begin) * SizeOf(operand.type));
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
