// What a core's flags, queues and barriers have put in order. On the chip the pipes run independently, so two accesses
// to the same bytes that nothing orders, one of them a write, can happen either way round.
#pragma once

#include <array>
#include <deque>

#include "core.h"
#include "spans.h"

namespace ascrun {

class PipeOrder {
public:
    struct Channel {
        enum Kind { FLAG, BUFFER, MUTEX } kind;
        int64_t id;

        bool operator<(const Channel& other) const { return kind != other.kind ? kind < other.kind : id < other.id; }
    };

    void Barrier(pipe_t pipe);

    // Whatever follows Await on one pipe starts after whatever preceded the matching Signal on another.
    void Signal(pipe_t pipe, Channel channel);
    void Await(pipe_t pipe, Channel channel);

    // Faults on a hazard, warns of a read of what nothing wrote, and records the accesses.
    void Check(const Core& core, const char* name, pipe_t pipe, Site site, const Accesses& accesses);

private:
    static constexpr int PIPES = PIPE_MTE3 + 1;

    // For each pipe, how many of its instructions are known to be complete.
    using Clock = std::array<uint64_t, PIPES>;

    struct Use {
        uint64_t step;
        const char* name;
        Site site;
        bool isAtomic;
        bool throughPointer;
    };

    // The last write and the last read of each byte, by each pipe.
    struct Memory {
        Spans<Use> writes[PIPES];
        Spans<Use> reads[PIPES];
    };

    static int SlotOf(pipe_t pipe) { return pipe < PIPES ? pipe : PIPE_M; }
    static void Join(Clock& clock, const Clock& other);
    Clock AfterAllOf(int pipe);
    void CheckAgainst(const Core& core, const char* name, int pipe, Site site, const Access& access, int other,
                      bool otherWrites);
    void WarnIfNeverWritten(const Core& core, const char* name, Site site, const Access& access) const;

    Clock issued_ = {};
    // What is complete before the next instruction of each pipe starts.
    Clock known_[PIPES] = {};
    std::map<Channel, std::deque<Clock>> signals_;
    Memory ub_;
    Memory gm_;
};

} // namespace ascrun
