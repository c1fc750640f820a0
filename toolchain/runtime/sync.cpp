// Barriers, flags and mutexes within a core.
#include "basic_api/kernel_operator_block_sync_intf.h"
#include "pipe_order.h"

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
    if (id < EVENT_ID0 || id > EVENT_ID7) {
        Fault(site, "%s: an event id is in the range 0 to 7", name);
    }
    for (EventBalance& event : core.events) {
        if (event.from == from && event.to == to && event.id == id) {
            return event;
        }
    }
    core.events.push_back({from, to, id, 0, site, site});
    return core.events.back();
}

} // namespace

void Barrier(pipe_t pipe, Site site)
{
    if (PipeOrder* order = Issue("PipeBarrier", pipe, site, {}).order) {
        order->Barrier(pipe);
    }
}

void SetEvent(pipe_t from, pipe_t to, int32_t id, Site site)
{
    EventBalance& event = IssueEvent("SetFlag", from, from, to, id, site);
    event.lastSet = site;
    // A flag that answers an earlier wait orders nothing here, since what followed that wait has already run.
    const bool answersEarlierWait = ++event.balance <= 0;
    if (PipeOrder* order = RunningCore()->order; order != nullptr && !answersEarlierWait) {
        order->Signal(from, FlagChannel(from, to, id));
    }
}

void WaitEvent(pipe_t from, pipe_t to, int32_t id, Site site)
{
    EventBalance& event = IssueEvent("WaitFlag", to, from, to, id, site);
    if (--event.balance == -1) {
        event.unmatchedWait = site;
    }
    if (PipeOrder* order = RunningCore()->order) {
        order->Await(to, FlagChannel(from, to, id));
    }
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
    if (core.order != nullptr) {
        const PipeOrder::Channel channel{PipeOrder::Channel::MUTEX, id};
        lock ? core.order->Await(pipe, channel) : core.order->Signal(pipe, channel);
    }
}

// A wait holds up only its own pipe, so its SetFlag may come later in the program. It is missing only at the end.
void CheckEventsAtEnd(const Core& core)
{
    for (const EventBalance& event : core.events) {
        if (event.balance < 0) {
            Fault(event.unmatchedWait, "WaitFlag<%s_%s>(%d) has no SetFlag, and would wait for ever",
                  PipeName(event.from), PipeName(event.to), event.id);
        }
        if (event.balance > 0 && core.order != nullptr) {
            Warn(event.lastSet, "SetFlag<%s_%s>(%d) has no WaitFlag, so the next kernel would find it set",
                 PipeName(event.from), PipeName(event.to), event.id);
        }
    }
}

} // namespace ascrun
