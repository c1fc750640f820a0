#include "pipe_order.h"

#include "grid.h"

namespace ascrun {

void PipeOrder::Join(Clock& clock, const Clock& other)
{
    for (int pipe = 0; pipe < PIPES; ++pipe) {
        clock[pipe] = std::max(clock[pipe], other[pipe]);
    }
}

PipeOrder::Clock PipeOrder::AfterAllOf(int pipe)
{
    // The scalar pipe issues every instruction, so what it has waited for precedes them all.
    Join(known_[pipe], known_[PIPE_S]);
    Clock clock = known_[pipe];
    clock[pipe] = issued_[pipe];
    return clock;
}

void PipeOrder::Barrier(pipe_t pipe)
{
    if (pipe == PIPE_ALL) {
        known_[PIPE_S] = issued_;
    } else if (pipe != PIPE_S) {
        known_[SlotOf(pipe)] = AfterAllOf(SlotOf(pipe));
    }
}

void PipeOrder::Signal(pipe_t pipe, Channel channel) { signals_[channel].push_back(AfterAllOf(SlotOf(pipe))); }

void PipeOrder::Await(pipe_t pipe, Channel channel)
{
    std::deque<Clock>& waiting = signals_[channel];
    // A buffer's address can be that of an earlier queue's, whose last signal nothing took.
    while (!waiting.empty()) {
        Join(known_[SlotOf(pipe)], waiting.front());
        waiting.pop_front();
        if (channel.kind == Channel::FLAG) {
            break;
        }
    }
}

void PipeOrder::CheckAgainst(const Core& core, const char* name, int pipe, Site site, const Access& access, int other,
                             bool otherWrites)
{
    const Memory& memory = access.inUb ? ub_ : gm_;
    const auto check = [&](int64_t begin, int64_t end, const Use& earlier) {
        if (earlier.step <= known_[pipe][other] || (earlier.isAtomic && access.isAtomic)) {
            return;
        }
        // CANN's compiler puts a flag between GetValue or SetValue and any other pipe, and that orders more than them.
        if ((pipe == PIPE_S || other == PIPE_S) && core.launch.autoSync && !access.throughPointer &&
            !earlier.throughPointer) {
            Join(known_[pipe], AfterAllOf(other));
            return;
        }
        const char* first = PipeName(pipe_t(other));
        const std::string missing = pipe == other ? Format("PipeBarrier<PIPE_%s>", first)
                                                  : Format("the event %s_%s", first, PipeName(pipe_t(pipe)));
        const std::string bytes =
            access.inUb ? Format("UB bytes [%ld, %ld)", begin, end) : Format("%ld bytes of GM", end - begin);
        const std::string message =
            Format("hazard: %s %s %s that %s %s at %s:%d, and nothing orders the two; %s is missing", name,
                   access.Verb(), bytes.c_str(), earlier.name, otherWrites ? "writes" : "reads", earlier.site.file,
                   earlier.site.line, missing.c_str());
        if (!access.write || !otherWrites || pipe != other) {
            Fault(site, "%s", message.c_str());
        }
        const uint8_t* address = access.inUb ? core.ub + begin : reinterpret_cast<const uint8_t*>(begin);
        core.grid.races.FaultIfChanged(address, end - begin, site, message);
    };
    for (const Range& range : access.ranges) {
        (otherWrites ? memory.writes : memory.reads)[other].Each(access.Address() + range.begin,
                                                                 access.Address() + range.end, check);
    }
}

// Computing on padding is common and harmless, so only an operand with no written byte at all is worth a word.
void PipeOrder::WarnIfNeverWritten(const Core& core, const char* name, Site site, const Access& access) const
{
    for (const Range& range : access.ranges) {
        const int64_t begin = access.Address() + range.begin;
        const int64_t end = access.Address() + range.end;
        // The bytes themselves show a write through a raw pointer.
        bool written = std::any_of(core.ub + begin, core.ub + end, [](uint8_t byte) { return byte != FRESH_UB; });
        for (int pipe = 0; pipe < PIPES && !written; ++pipe) {
            ub_.writes[pipe].Each(begin, end, [&](int64_t, int64_t, const Use&) { written = true; });
        }
        if (written) {
            return;
        }
    }
    Warn(site, "%s: %s reads %ld bytes at UB address %ld that were never written", name, access.role, access.Bytes(),
         access.Address() + access.ranges[0].begin);
}

void PipeOrder::Check(const Core& core, const char* name, pipe_t issuedOn, Site site, const Accesses& accesses)
{
    const int pipe = SlotOf(issuedOn);
    const bool keepsItsOwnOrder =
        pipe == PIPE_S || (pipe == PIPE_V && (core.launch.autoSync || core.chip.arch == 3510));
    Join(known_[pipe], known_[PIPE_S]);
    for (const Access& access : accesses) {
        for (int other = 0; other < PIPES; ++other) {
            if (issued_[other] > known_[pipe][other] && !(other == pipe && keepsItsOwnOrder)) {
                CheckAgainst(core, name, pipe, site, access, other, true);
                // A scalar read has its value before the next instruction is issued.
                if (access.write && other != PIPE_S) {
                    CheckAgainst(core, name, pipe, site, access, other, false);
                }
            }
        }
        if (access.inUb && !access.write && !access.ranges.empty()) {
            WarnIfNeverWritten(core, name, site, access);
        }
    }
    ++issued_[pipe];
    for (const Access& access : accesses) {
        Memory& memory = access.inUb ? ub_ : gm_;
        for (const Range& range : access.ranges) {
            (access.write ? memory.writes : memory.reads)[pipe].Assign(
                access.Address() + range.begin, access.Address() + range.end,
                {issued_[pipe], name, site, access.isAtomic, access.throughPointer});
        }
    }
}

} // namespace ascrun
