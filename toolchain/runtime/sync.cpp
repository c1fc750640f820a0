// Barriers and flags.
#include "basic_api/kernel_operator_block_sync_intf.h"
#include "core.h"

namespace ascrun {
namespace {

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
    core.events.push_back({from, to, id, 0, site});
    return core.events.back();
}

} // namespace

void Barrier(pipe_t pipe, Site site) { Issue("PipeBarrier", pipe, site, {}); }

void SetEvent(pipe_t from, pipe_t to, int32_t id, Site site)
{
    ++IssueEvent("SetFlag", from, from, to, id, site).balance;
}

void WaitEvent(pipe_t from, pipe_t to, int32_t id, Site site)
{
    EventBalance& event = IssueEvent("WaitFlag", to, from, to, id, site);
    if (--event.balance == -1) {
        event.unmatchedWait = site;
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
    }
}

} // namespace ascrun
