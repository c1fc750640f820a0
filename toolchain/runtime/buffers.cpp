// Handing out the UB: buffers, queues and event ids.
#include "basic_api/kernel_tpipe.h"
#include "grid.h"
#include "pipe_order.h"

namespace ascrun {
namespace {

// A queue's calls are a SetFlag and a WaitFlag for each buffer.
void HandOver(pipe_t from, const Local& buffer)
{
    if (PipeOrder* order = RunningCore()->order) {
        order->Signal(from, {PipeOrder::Channel::BUFFER, buffer.begin});
    }
}

void TakeOver(pipe_t to, const Local& buffer)
{
    if (PipeOrder* order = RunningCore()->order) {
        order->Await(to, {PipeOrder::Channel::BUFFER, buffer.begin});
    }
}

} // namespace

Local PlaceInUb(const char* name, uint64_t address, uint64_t bytes, Site site)
{
    const Core& core = RequireCore(name, site);
    const int64_t begin = address;
    const int64_t end = begin + RoundUpToBlock(bytes);
    if (end > core.chip.ubBytes) {
        Fault(site, "UB overflow: %s of %lu bytes at address %lu needs %ld bytes, and %s (dav-%d) has %u", name, bytes,
              address, end, core.chip.soc, core.chip.arch, core.chip.ubBytes);
    }
    core.grid.totals.peakUb = std::max(core.grid.totals.peakUb, end);
    return {begin, begin, end};
}

uint8_t* UbPointer(const Local& local, Site site)
{
    if (!local.IsSet()) {
        Fault(site, "GetPhyAddr of a LocalTensor that was never allocated");
    }
    return RequireCore("GetPhyAddr", site).ub + local.address;
}

AscendC::TPipe*& CurrentPipe(Site site) { return RequireCore("TPipe", site).pipe; }

Local PipeResources::InitBuffer(uint64_t bytes, Site site)
{
    const Local buffer = PlaceInUb("InitBuffer", top_, bytes, site);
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
    *this = {};
    pool_ = pool;
    top_ = pool.begin;
}

void WaitForBuffers()
{
    if (Core* core = RunningCore(); core != nullptr && core->order != nullptr) {
        core->order->Barrier(PIPE_ALL);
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
    if (count == 0) {
        Fault(site, "InitBuffer of a queue with 0 buffers");
    }
    queueBuffers_ += count;
    if (queueBuffers_ > MAX_QUEUE_BUFFERS) {
        Fault(site, "InitBuffer: the queues have %u buffers together, and the limit is %u", queueBuffers_,
              MAX_QUEUE_BUFFERS);
    }
    queue.Init(InitBuffer(count * RoundUpToBlock(bytes), site), count, depth);
}

int8_t PipeResources::TakeEventId(uint8_t event, bool keep, Site site)
{
    for (int8_t id = EVENT_ID0; id <= EVENT_ID7; ++id) {
        if ((takenEventIds_[event] >> id & 1) == 0) {
            takenEventIds_[event] |= keep << id;
            return id;
        }
    }
    Fault(site, "all 8 ids of this event are taken; give one back with ReleaseEventID");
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
        if (tensor.begin == Buffer(index).begin && tensor.end == Buffer(index).end) {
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
            TakeOver(route.producer, Buffer(index));
            return Buffer(index);
        }
    }
    Fault(site, "AllocTensor with all %u buffers of the queue in use; a FreeTensor is missing", count_);
}

void Queue::Free(const Local& tensor, Route route, Site site)
{
    states_[IndexOf("FreeTensor", tensor, site)] = State::FREE;
    HandOver(route.consumer, tensor);
}

void Queue::Push(const Local& tensor, Route route, Site site)
{
    const uint32_t index = IndexOf("EnQue", tensor, site);
    if (!HasRoom()) {
        Fault(site, "EnQue on a full queue of depth %u", depth_);
    }
    states_[index] = State::QUEUED;
    order_[(head_ + queued_++) % MAX_QUEUE_BUFFERS] = static_cast<uint8_t>(index);
    HandOver(route.producer, tensor);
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
    TakeOver(route.consumer, Buffer(index));
    return Buffer(index);
}

} // namespace ascrun
