// Handing out the UB: buffers, queues and event ids.
#include "basic_api/kernel_tpipe.h"
#include "core.h"

namespace ascrun {

Local PlaceInUb(const char* name, uint64_t address, uint64_t bytes, Site site)
{
    const Core& core = RequireCore(name, site);
    const int64_t begin = address;
    const int64_t end = begin + RoundUpToBlock(bytes);
    if (end > core.chip.ubBytes) {
        Fault(site, "UB overflow: %s of %lu bytes at address %lu needs %ld bytes, and %s (dav-%d) has %u", name, bytes,
              address, end, core.chip.soc, core.chip.arch, core.chip.ubBytes);
    }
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
    top_ = buffer.end;
    return buffer;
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

Local Queue::Alloc(Site site)
{
    RequireInit("AllocTensor", site);
    for (uint32_t step = 0; step < count_; ++step) {
        const uint32_t index = (nextFree_ + step) % count_;
        if (states_[index] == State::FREE) {
            states_[index] = State::HELD;
            nextFree_ = index + 1;
            return Buffer(index);
        }
    }
    Fault(site, "AllocTensor with all %u buffers of the queue in use; a FreeTensor is missing", count_);
}

void Queue::Free(const Local& tensor, Site site) { states_[IndexOf("FreeTensor", tensor, site)] = State::FREE; }

void Queue::Push(const Local& tensor, Site site)
{
    const uint32_t index = IndexOf("EnQue", tensor, site);
    if (!HasRoom()) {
        Fault(site, "EnQue on a full queue of depth %u", depth_);
    }
    states_[index] = State::QUEUED;
    order_[(head_ + queued_++) % MAX_QUEUE_BUFFERS] = static_cast<uint8_t>(index);
}

Local Queue::Pop(Site site)
{
    RequireInit("DeQue", site);
    if (queued_ == 0) {
        Fault(site, "DeQue on an empty queue; an EnQue is missing");
    }
    const uint32_t index = order_[head_];
    head_ = (head_ + 1) % MAX_QUEUE_BUFFERS;
    --queued_;
    states_[index] = State::HELD;
    return Buffer(index);
}

} // namespace ascrun
