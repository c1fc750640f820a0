// Barriers, flags and mutexes within a core.
#include "basic_api/kernel_operator_block_sync_intf.h"
#include "pipe_order.h"
#include "rules.h"

namespace ascrun {
namespace {

constexpr int MUTEXES = 28;

PipeOrder::Channel FlagChannel(pipe_t from, pipe_t to, int32_t id)
{
    return {PipeOrder::Channel::FLAG, EventCode(from, to) << 8 | id};
}

EventBalance& IssueEvent(const char* call, pipe_t pipe, pipe_t from, pipe_t to, int32_t id, Site site)
{
    char name[48];
    std::snprintf(name, sizeof(name), "%s<%s_%s>(%d)", call, PipeName(from), PipeName(to), id);
    Core& core = Issue(name, pipe, site, {});
    Check(name, limits::EVENT_ID, id, site);
    for (EventBalance& event : core.events) {
        if (event.from == from && event.to == to && event.id == id) {
            return event;
        }
    }
    core.events.push_back({from, to, id, 0, site, site});
    return core.events.back();
}

[[noreturn]] void Hang(const EventBalance& event)
{
    Fault(event.unmatchedWait, "WaitFlag<%s_%s>(%d) has no SetFlag before it, and would wait for ever",
          PipeName(event.from), PipeName(event.to), event.id);
}

} // namespace

void Barrier(pipe_t pipe, Site site)
{
    const Core& core = Issue("PipeBarrier", pipe, site, {});
    if (pipe == PIPE_S) {
        Break(Judge::CPU_MODE, "PipeBarrier does not take PIPE_S, which keeps its own order", site);
    }
    for (const EventBalance& event : core.events) {
        if (pipe == PIPE_ALL && event.balance < 0) {
            Hang(event);
        }
    }
    core.order->Barrier(pipe);
}

void SetEvent(pipe_t from, pipe_t to, int32_t id, Site site)
{
    EventBalance& event = IssueEvent("SetFlag", from, from, to, id, site);
    Core& core = *RunningCore();
    // A flag from a pipe that stands still is not set until that pipe's own wait is answered.
    for (EventBalance& waiting : core.events) {
        if (waiting.balance < 0 && (waiting.heldUp >> from & 1) != 0) {
            if (&waiting == &event) {
                Hang(event);
            }
            waiting.heldUp |= 1U << to;
        }
    }
    if (event.balance > 0 && from != to) {
        Fault(site, "SetFlag<%s_%s>(%d) is already set at %s:%d, and a second before its WaitFlag can hang the chip",
              PipeName(from), PipeName(to), id, event.lastSet.file, event.lastSet.line);
    }
    event.lastSet = site;
    // A flag that answers an earlier wait orders nothing here, since what followed that wait has already run.
    if (++event.balance > 0) {
        core.order->Signal(from, FlagChannel(from, to, id));
    }
}

void WaitEvent(pipe_t from, pipe_t to, int32_t id, Site site)
{
    EventBalance& event = IssueEvent("WaitFlag", to, from, to, id, site);
    if (--event.balance == -1) {
        event.unmatchedWait = site;
        event.heldUp = 1U << to;
        // The scalar pipe issues every instruction, so nothing could follow.
        if (to == PIPE_S) {
            Hang(event);
        }
    }
    RunningCore()->order->Await(to, FlagChannel(from, to, id));
}

uint8_t AllocMutex(Site site)
{
    uint32_t& taken = RequireCore("AllocMutexID", site).takenMutexes;
    for (uint8_t id = 0; id < MUTEXES; ++id) {
        if ((taken >> id & 1) == 0) {
            taken |= 1U << id;
            return id;
        }
    }
    Fault(site, "all %d mutexes are taken; give one back with ReleaseMutexID", MUTEXES);
}

void ReleaseMutex(uint8_t id, Site site)
{
    uint32_t& taken = RequireCore("ReleaseMutexID", site).takenMutexes;
    if (id >= MUTEXES || (taken >> id & 1) == 0) {
        Fault(site, "ReleaseMutexID of id %d, which AllocMutexID did not give out", id);
    }
    taken &= ~(1U << id);
}

void UseMutex(bool lock, pipe_t pipe, uint8_t id, Site site)
{
    const char* name = lock ? "Lock" : "Unlock";
    Core& core = Issue(name, pipe, site, {});
    if (core.chip.arch != 3510 || id >= MUTEXES) {
        Fault(site, "%s: dav-%d has no mutex %d", name, core.chip.arch, id);
    }
    if ((core.lockedMutexes >> id & 1) == lock) {
        Fault(site, "%s of mutex %d, which is %s", name, id, lock ? "locked, and would wait for ever" : "not locked");
    }
    core.lockedMutexes ^= 1U << id;
    const PipeOrder::Channel channel{PipeOrder::Channel::MUTEX, id};
    lock ? core.order->Await(pipe, channel) : core.order->Signal(pipe, channel);
}

// A wait holds up only its own pipe, so its SetFlag may come later in the program. It is missing only at the end.
void CheckEventsAtEnd(const Core& core)
{
    for (const EventBalance& event : core.events) {
        if (event.balance < 0) {
            Hang(event);
        }
        if (event.balance > 0) {
            Warn(event.lastSet, "SetFlag<%s_%s>(%d) has no WaitFlag, so the next kernel would find it set",
                 PipeName(event.from), PipeName(event.to), event.id);
        }
    }
}

} // namespace ascrun
