// Handing out the UB: buffers, queues and event ids.
#include <utility>

#include "basic_api/kernel_tpipe.h"
#include "grid.h"
#include "pipe_order.h"

namespace ascrun {
namespace {

// A queue's calls are a SetFlag and a WaitFlag for each buffer, which holds an id of the event in between.
BufferEvent& EventOf(const Local& buffer, Route route)
{
    std::vector<BufferEvent>& events = RunningCore()->bufferEvents;
    for (BufferEvent& each : events) {
        if (each.buffer == buffer.begin) {
            return each;
        }
    }
    return events.emplace_back(BufferEvent{buffer.begin, EventCode(route.producer, route.consumer), false, 0, -1});
}

// The lowest id of an event that neither AllocEventID nor a queue holds.
int8_t FreeEventId(const char* name, uint8_t event, Site site)
{
    const Core& core = RequireCore(name, site);
    uint32_t taken = core.pipe != nullptr ? core.pipe->Resources().TakenEventIds(event) : 0;
    int ofQueues = 0;
    for (const BufferEvent& each : core.bufferEvents) {
        if (each.event == event && each.id >= 0) {
            taken |= 1U << each.id;
            ++ofQueues;
        }
    }
    const int id = __builtin_ctz(~taken);
    if (id > EVENT_ID7) {
        Fault(site, "%s: all 8 ids of the event %s_%s are taken, %d of them by the buffers of queues; %s", name,
              PipeName(pipe_t(event >> 4)), PipeName(pipe_t(event & 15)), ofQueues,
              ofQueues != 0 ? "use at most 8 buffers at one position, or call FreeAllEvent on a queue that is done"
                            : "give one back with ReleaseEventID");
    }
    return static_cast<int8_t>(id);
}

void HandOver(const char* name, pipe_t from, pipe_t to, BufferEvent& buffer, Site site)
{
    buffer.id = FreeEventId(name, EventCode(from, to), site);
    buffer.event = EventCode(from, to);
    RunningCore()->order->Signal(from, {PipeOrder::Channel::BUFFER, buffer.buffer});
}

void TakeOver(pipe_t to, BufferEvent& buffer)
{
    buffer.id = -1;
    RunningCore()->order->Await(to, {PipeOrder::Channel::BUFFER, buffer.buffer});
}

void ForgetEvents(Core& core, int64_t begin, int64_t end)
{
    const auto isInside = [=](const BufferEvent& each) { return each.buffer >= begin && each.buffer < end; };
    std::vector<BufferEvent>& events = core.bufferEvents;
    events.erase(std::remove_if(events.begin(), events.end(), isInside), events.end());
}

} // namespace

Local PlaceInUb(const char* name, uint64_t address, uint64_t bytes, Site site)
{
    Core& core = RequireCore(name, site);
    const int64_t begin = address;
    const int64_t end = begin + RoundUpToBlock(bytes);
    if (end > core.chip.ubBytes) {
        Fault(site, "UB overflow: %s of %lu bytes at address %lu needs %ld bytes, and %s (dav-%d) has %u", name, bytes,
              address, end, core.chip.soc, core.chip.arch, core.chip.ubBytes);
    }
    core.grid.totals.peakUb = std::max(core.grid.totals.peakUb, end);
    core.ubEnd = std::max(core.ubEnd, end);
    return {begin, begin, end};
}

void CheckTensorBytes(const char* name, uint64_t address, uint64_t bytes, Site site)
{
    Check(name, limits::TENSOR_ADDRESS, static_cast<int64_t>(address), site);
    Check(name, limits::TENSOR_BYTES, static_cast<int64_t>(bytes), site);
}

int64_t EndOfTensor(int64_t address, uint64_t bytes, int64_t endOfBuffer)
{
    return HasCpuModeRules() ? std::min(address + static_cast<int64_t>(bytes), endOfBuffer) : endOfBuffer;
}

void BreakCpuModeRule(const char* message, Site site) { Break(Judge::CPU_MODE, message, site); }

void NoteAllocator(bool exists, Site site)
{
    if (std::exchange(RequireCore("LocalMemAllocator", site).hasAllocator, exists) && exists) {
        Break(Judge::CPU_MODE, "a second LocalMemAllocator would hand out the same bytes as the first", site);
    }
}

void OffsetPastEnd(uint64_t offset, uint64_t size, Site site)
{
    Break(Judge::CPU_MODE, Format("the offset %lu is out of bounds of a LocalTensor of %lu elements", offset, size),
          site);
}

uint8_t* UbPointer(const Local& local, Site site)
{
    if (!local.IsSet()) {
        Fault(site, "GetPhyAddr of a LocalTensor that was never allocated");
    }
    return RequireCore("GetPhyAddr", site).ub + local.address;
}

AscendC::TPipe*& CurrentPipe(Site site) { return RequireCore("TPipe", site).pipe; }

Local PipeResources::InitBuffer(uint64_t bytes, Site site) { return Take(1, bytes, site); }

Local PipeResources::Take(uint32_t buffers, uint64_t bytes, Site site)
{
    Check("InitBuffer", limits::BUFFER_BYTES, static_cast<int64_t>(bytes), site);
    Check("InitBuffer", limits::PIPE_BUFFERS, buffers_ += buffers, site);
    const uint64_t total = buffers > 1 ? buffers * RoundUpToBlock(static_cast<int64_t>(bytes)) : bytes;
    const Local buffer = PlaceInUb("InitBuffer", top_, total, site);
    if (pool_.IsSet() && buffer.end > pool_.end) {
        Fault(site, "InitBuffer needs bytes [%ld, %ld) of a TBufPool of %ld bytes", top_ - pool_.begin,
              buffer.end - pool_.begin, pool_.end - pool_.begin);
    }
    top_ = buffer.end;
    return buffer;
}

Local PipeResources::Share(uint64_t bytes, Site site) const
{
    if (!pool_.IsSet() || pool_.begin + RoundUpToBlock(bytes) > pool_.end) {
        Fault(site, "InitBufPool: the pool to be shared is not initialised, or has fewer than %lu bytes", bytes);
    }
    return {pool_.begin, pool_.begin, pool_.begin + RoundUpToBlock(bytes)};
}

void PipeResources::Reset(const Local& pool)
{
    if (Core* core = RunningCore(); core != nullptr && !pool.IsSet()) {
        core->ubEnd = 0;
    }
    *this = {};
    pool_ = pool;
    top_ = pool.begin;
}

void WaitForBuffers()
{
    if (Core* core = RunningCore()) {
        core->order->Barrier(PIPE_ALL);
        core->bufferEvents.clear();
    }
}

Local UnusedUb(Site site)
{
    const Core& core = RequireCore("PopStackBuffer", site);
    const int64_t used = core.pipe != nullptr ? core.pipe->Resources().UsedBytes() : 0;
    return {used, used, std::max<int64_t>(used, core.chip.ubBytes - core.chip.ubReserved)};
}

void PipeResources::InitQueue(Queue& queue, uint32_t count, uint32_t bytes, uint32_t depth, Site site)
{
    Check("InitBuffer", limits::QUEUE_BUFFERS, count, site);
    queue.Init(Take(count, bytes, site), count, depth);
}

int8_t PipeResources::TakeEventId(uint8_t event, bool keep, Site site)
{
    const int8_t id = FreeEventId(keep ? "AllocEventID" : "FetchEventID", event, site);
    takenEventIds_[event] |= keep << id;
    return id;
}

void PipeResources::ReleaseEventId(uint8_t event, int8_t id, Site site)
{
    if (id < EVENT_ID0 || id > EVENT_ID7 || (takenEventIds_[event] >> id & 1) == 0) {
        Fault(site, "ReleaseEventID of id %d, which AllocEventID did not give out", id);
    }
    takenEventIds_[event] &= ~(1 << id);
}

void Queue::Init(const Local& all, uint32_t count, uint32_t depth)
{
    *this = {};
    base_ = all.begin;
    bufferBytes_ = (all.end - all.begin) / count;
    count_ = count;
    // Depth 0 selects the in-place interface, which has no limit of its own.
    depth_ = depth == 0 ? count : depth;
}

Local Queue::Buffer(uint32_t index) const
{
    const int64_t begin = base_ + index * bufferBytes_;
    return {begin, begin, begin + bufferBytes_};
}

void Queue::RequireInit(const char* name, Site site) const
{
    Issue(name, PIPE_S, site, {});
    if (count_ == 0) {
        Fault(site, "%s on a queue that InitBuffer was not called for", name);
    }
}

uint32_t Queue::IndexOf(const char* name, const Local& tensor, Site site) const
{
    RequireInit(name, site);
    const char* problem = "is not from this queue";
    for (uint32_t index = 0; index < count_; ++index) {
        if (tensor.begin == Buffer(index).begin && tensor.end <= Buffer(index).end) {
            if (states_[index] == State::HELD) {
                return index;
            }
            problem = states_[index] == State::FREE ? "was already freed" : "is still in the queue";
        }
    }
    Fault(site, "%s of a tensor that %s", name, problem);
}

bool Queue::HasFreeBuffer() const { return std::find(states_, states_ + count_, State::FREE) != states_ + count_; }

Local Queue::Alloc(Route route, Site site)
{
    RequireInit("AllocTensor", site);
    for (uint32_t step = 0; step < count_; ++step) {
        const uint32_t index = (nextFree_ + step) % count_;
        if (states_[index] == State::FREE) {
            states_[index] = State::HELD;
            nextFree_ = index + 1;
            BufferEvent& buffer = EventOf(Buffer(index), route);
            buffer.isAllocated = true;
            const std::vector<BufferEvent>& all = RunningCore()->bufferEvents;
            const auto isRival = [&](const auto& each) { return each.isAllocated && each.route == buffer.route; };
            Check("AllocTensor", limits::BUFFERS_IN_USE, std::count_if(all.begin(), all.end(), isRival), site);
            TakeOver(route.producer, buffer);
            return Buffer(index);
        }
    }
    Fault(site, "AllocTensor with all %u buffers of the queue in use; a FreeTensor is missing", count_);
}

void Queue::Free(const Local& tensor, Route route, Site site)
{
    states_[IndexOf("FreeTensor", tensor, site)] = State::FREE;
    BufferEvent& buffer = EventOf(tensor, route);
    buffer.isAllocated = false;
    HandOver("FreeTensor", route.consumer, route.producer, buffer, site);
}

void Queue::TakeEvents(Route route, Site site) const
{
    for (uint32_t index = 0; index < count_; ++index) {
        HandOver("InitBuffer", route.consumer, route.producer, EventOf(Buffer(index), route), site);
    }
}

void Queue::FreeEvents(Site site) const
{
    Core& core = Issue("FreeAllEvent", PIPE_S, site, {});
    if (queued_ != 0) {
        Fault(site, "FreeAllEvent on a queue that still holds a tensor");
    }
    core.order->Barrier(PIPE_ALL);
    ForgetEvents(core, base_, base_ + count_ * bufferBytes_);
}

void Queue::Push(const Local& tensor, Route route, Site site)
{
    const uint32_t index = IndexOf("EnQue", tensor, site);
    if (!HasRoom()) {
        Fault(site, "EnQue on a full queue of depth %u", depth_);
    }
    states_[index] = State::QUEUED;
    order_[(head_ + queued_++) % MAX_QUEUE_BUFFERS] = static_cast<uint8_t>(index);
    HandOver("EnQue", route.producer, route.consumer, EventOf(tensor, route), site);
}

Local Queue::Pop(Route route, Site site)
{
    RequireInit("DeQue", site);
    if (queued_ == 0) {
        Fault(site, "DeQue on an empty queue; an EnQue is missing");
    }
    const uint32_t index = order_[head_];
    head_ = (head_ + 1) % MAX_QUEUE_BUFFERS;
    --queued_;
    states_[index] = State::HELD;
    BufferEvent& buffer = EventOf(Buffer(index), route);
    if (buffer.id >= 0 && buffer.event != EventCode(route.producer, route.consumer)) {
        Break(Judge::CPU_MODE, "DeQue names other positions than its EnQue, so it waits for another event", site);
    }
    TakeOver(route.consumer, buffer);
    return Buffer(index);
}

} // namespace ascrun
