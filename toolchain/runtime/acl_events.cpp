// ACL events. Every launch has finished when it returns, so an event only tells which results the host has waited for.
#include <chrono>
#include <mutex>
#include <optional>

#include "acl_calls.h"

namespace ascrun {
namespace {

struct HostEvent {
    bool keepsTime;
    Progress progress;
    std::optional<std::chrono::steady_clock::time_point> recorded;
};

struct HostEvents {
    std::mutex mutex;
    uintptr_t made = 0;
    std::map<aclrtEvent, HostEvent> live;
};

HostEvents& AllHostEvents()
{
    static auto& events = *new HostEvents;
    return events;
}

template <typename Use>
aclError WithHostEvent(aclrtEvent event, Use use)
{
    const std::lock_guard<std::mutex> lock(AllHostEvents().mutex);
    const auto found = AllHostEvents().live.find(event);
    if (found == AllHostEvents().live.end()) {
        return Refuse(ACL_ERROR_RT_PARAM_INVALID, "an event that was never created or is destroyed was passed");
    }
    return use(found->second);
}

aclError StatusOfStream(bool isKnown)
{
    return isKnown ? ACL_SUCCESS : Refuse(ACL_ERROR_RT_PARAM_INVALID, "an unknown stream was passed with an event");
}

} // namespace

extern "C" {

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag)
{
    int32_t device = 0;
    if (const aclError status = event == nullptr ? Answer(event, nullptr) : aclrtGetDevice(&device)) {
        return status;
    }
    HostEvents& events = AllHostEvents();
    const std::lock_guard<std::mutex> lock(events.mutex);
    // A number that is never used again, so that a destroyed event stays unknown.
    *event = reinterpret_cast<aclrtEvent>(++events.made);  // NOLINT(performance-no-int-to-ptr)
    events.live[*event].keepsTime = (flag & ACL_EVENT_TIME_LINE) != 0;
    return ACL_SUCCESS;
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag) { return aclrtCreateEventWithFlag(event, flag); }
aclError aclrtCreateEvent(aclrtEvent* event) { return aclrtCreateEventWithFlag(event, ACL_EVENT_TIME_LINE); }

aclError aclrtDestroyEvent(aclrtEvent event)
{
    return WithHostEvent(event, [&](HostEvent&) {
        AllHostEvents().live.erase(event);
        return ACL_SUCCESS;
    });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
{
    return WithHostEvent(event, [&](HostEvent& found) {
        const bool isKnown = ProgressOf(stream, found.progress);
        if (isKnown) {
            found.recorded = std::chrono::steady_clock::now();
        }
        return StatusOfStream(isKnown);
    });
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream)
{
    return WithHostEvent(event, [&](HostEvent& found) {
        found = {found.keepsTime, {}, {}};
        return StatusOfStream(MakeStreamWait(stream, {}));
    });
}

aclError aclrtSynchronizeEvent(aclrtEvent event)
{
    return WithHostEvent(event, [](HostEvent& found) {
        NoteFinished(found.progress);
        return ACL_SUCCESS;
    });
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t) { return aclrtSynchronizeEvent(event); }

// A program that polls until an event is complete has waited for it.
aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status)
{
    const aclError waited = aclrtSynchronizeEvent(event);
    return waited != ACL_SUCCESS ? waited : Answer(status, ACL_EVENT_RECORDED_STATUS_COMPLETE);
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
{
    return WithHostEvent(event,
                         [&](HostEvent& found) { return StatusOfStream(MakeStreamWait(stream, found.progress)); });
}

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end)
{
    std::vector<std::chrono::steady_clock::time_point> times;
    for (aclrtEvent event : {start, end}) {
        const aclError status = WithHostEvent(event, [&](HostEvent& found) {
            if (!found.keepsTime || !found.recorded) {
                return Refuse(ACL_ERROR_RT_PARAM_INVALID, "aclrtEventElapsedTime of an event that was not recorded, "
                                                          "or was created without ACL_EVENT_TIME_LINE");
            }
            times.push_back(*found.recorded);
            return ACL_SUCCESS;
        });
        if (status != ACL_SUCCESS) {
            return status;
        }
    }
    return Answer(milliseconds, std::chrono::duration<float, std::milli>(times[1] - times[0]).count());
}

} // extern "C"
} // namespace ascrun
