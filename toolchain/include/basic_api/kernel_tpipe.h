// TPipe, TQue, TQueBind and TBuf.
#pragma once

#include <cstdint>

#include "basic_api/kernel_operator_block_sync_intf.h"
#include "basic_api/kernel_tensor.h"

namespace AscendC {
class TPipe;
}

namespace ascrun {

constexpr uint32_t MAX_QUEUE_BUFFERS = 64;

// Equal buffers that lie side by side, each free, held by the kernel, or queued.
class Queue {
public:
    void Init(const Local& all, uint32_t count, uint32_t depth);
    Local Alloc(Site site);
    void Free(const Local& tensor, Site site);
    void Push(const Local& tensor, Site site);
    Local Pop(Site site);

    uint32_t Queued() const { return queued_; }
    bool HasRoom() const { return queued_ < depth_; }
    bool HasFreeBuffer() const;

private:
    enum class State : uint8_t { FREE, HELD, QUEUED };

    Local Buffer(uint32_t index) const;
    uint32_t IndexOf(const char* name, const Local& tensor, Site site) const;
    void RequireInit(const char* name, Site site) const;

    int64_t base_ = 0;
    int64_t bufferBytes_ = 0;
    uint32_t count_ = 0;
    uint32_t depth_ = 0;
    uint32_t nextFree_ = 0;
    uint32_t head_ = 0;
    uint32_t queued_ = 0;
    State states_[MAX_QUEUE_BUFFERS] = {};
    uint8_t order_[MAX_QUEUE_BUFFERS] = {};
};

// What one TPipe has handed out.
class PipeResources {
public:
    void InitQueue(Queue& queue, uint32_t count, uint32_t bytes, uint32_t depth, Site site);
    Local InitBuffer(uint64_t bytes, Site site);
    int64_t UsedBytes() const { return top_; }
    int8_t TakeEventId(uint8_t event, bool keep, Site site);
    void ReleaseEventId(uint8_t event, int8_t id, Site site);

private:
    int64_t top_ = 0;
    uint32_t queueBuffers_ = 0;
    uint8_t takenEventIds_[256] = {};
};

// The TPipe of the running block, or null.
AscendC::TPipe*& CurrentPipe(Site site);

} // namespace ascrun

namespace AscendC {

template <TPosition source, TPosition destination, int32_t depth, auto mask = 0>
class TQueBind {
    static_assert((ascrun::IsInUb(source) || source == TPosition::GM) &&
                      (ascrun::IsInUb(destination) || destination == TPosition::GM),
                  ASCRUN_ONLY_UB);
    static_assert(std::is_integral_v<decltype(mask)>, "a TQueConfig needs real CANN");

public:
    template <typename T>
    LocalTensor<T> AllocTensor(ASCRUN_SITE) { return Whole<T>(queue_.Alloc(site)); }

    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor, ASCRUN_SITE) { tensor = AllocTensor<T>(site); }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor, ASCRUN_SITE) { queue_.Free(tensor.Place(), site); }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor, ASCRUN_SITE)
    {
        queue_.Push(tensor.Place(), site);
        return true;
    }

    template <TPosition from, TPosition to, typename T>
    bool EnQue(const LocalTensor<T>& tensor, ASCRUN_SITE) { return EnQue(tensor, site); }

    template <typename T>
    LocalTensor<T> DeQue(ASCRUN_SITE) { return Whole<T>(queue_.Pop(site)); }

    template <typename T>
    void DeQue(LocalTensor<T>& tensor, ASCRUN_SITE) { tensor = DeQue<T>(site); }

    template <TPosition from, TPosition to, typename T>
    LocalTensor<T> DeQue(ASCRUN_SITE) { return DeQue<T>(site); }

    bool HasTensorInQue() const { return queue_.Queued() != 0; }
    int32_t GetTensorCountInQue() const { return static_cast<int32_t>(queue_.Queued()); }
    bool VacantInQue() const { return queue_.HasRoom(); }
    bool HasIdleBuffer() const { return queue_.HasFreeBuffer(); }

    // A queue holds no event ids here, so there is none to give back.
    void FreeAllEvent() {}

private:
    friend class TPipe;

    template <typename T>
    static LocalTensor<T> Whole(const ascrun::Local& buffer) { return {buffer, uint64_t(buffer.end - buffer.begin)}; }

    ascrun::Queue queue_;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                             position == TPosition::VECOUT ? TPosition::GM : position, depth, mask> {};

template <TPosition position = TPosition::LCM>
class TBuf {
    static_assert(ascrun::IsInUb(position), ASCRUN_ONLY_UB);

public:
    template <typename T>
    LocalTensor<T> Get(ASCRUN_SITE) const { return Slice<T>(0, buffer_.end - buffer_.begin, site); }

    template <typename T>
    LocalTensor<T> Get(uint32_t count, ASCRUN_SITE) const { return Slice<T>(0, int64_t{count} * sizeof(T), site); }

    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t offsetBytes, ASCRUN_SITE) const
    {
        return Slice<T>(offsetBytes, int64_t{count} * sizeof(T), site);
    }

private:
    friend class TPipe;

    template <typename T>
    LocalTensor<T> Slice(int64_t offset, int64_t bytes, ascrun::Site site) const
    {
        if (!buffer_.IsSet()) {
            ascrun::Fault(site, "Get on a TBuf that InitBuffer was not called for");
        }
        if (offset + bytes > buffer_.end - buffer_.begin) {
            ascrun::Fault(site, "Get asks for bytes [%ld, %ld) of a TBuf of %ld bytes", offset, offset + bytes,
                          buffer_.end - buffer_.begin);
        }
        return LocalTensor<T>({buffer_.begin + offset, buffer_.begin, buffer_.end}, bytes);
    }

    ascrun::Local buffer_;
};

class TPipe {
public:
    TPipe(ASCRUN_SITE) : current_(ascrun::CurrentPipe(site)) { current_ = this; }
    ~TPipe() { Destroy(); }
    TPipe(const TPipe&) = delete;
    TPipe& operator=(const TPipe&) = delete;

    void Init()
    {
        Reset();
        current_ = this;
    }

    void Reset() { resources_ = {}; }

    void Destroy()
    {
        Reset();
        if (current_ == this) {
            current_ = nullptr;
        }
    }

    template <TPosition source, TPosition destination, int32_t depth, auto mask>
    bool InitBuffer(TQueBind<source, destination, depth, mask>& queue, uint8_t count, uint32_t bytes, ASCRUN_SITE)
    {
        resources_.InitQueue(queue.queue_, count, bytes, depth, site);
        return true;
    }

    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, uint32_t bytes, ASCRUN_SITE)
    {
        buffer.buffer_ = resources_.InitBuffer(bytes, site);
        return true;
    }

    TEventID FetchEventID(HardEvent event, ASCRUN_SITE) { return resources_.TakeEventId(uint8_t(event), false, site); }

    template <HardEvent event>
    TEventID FetchEventID(ASCRUN_SITE) { return FetchEventID(event, site); }

    template <HardEvent event>
    TEventID AllocEventID(ASCRUN_SITE) { return resources_.TakeEventId(uint8_t(event), true, site); }

    template <HardEvent event>
    void ReleaseEventID(TEventID id, ASCRUN_SITE) { resources_.ReleaseEventId(uint8_t(event), id, site); }

    const ascrun::PipeResources& Resources() const { return resources_; }

private:
    TPipe*& current_;
    ascrun::PipeResources resources_;
};

} // namespace AscendC

inline AscendC::TPipe* GetTPipePtr(ASCRUN_SITE)
{
    AscendC::TPipe* pipe = ascrun::CurrentPipe(site);
    if (pipe == nullptr) {
        ascrun::Fault(site, "GetTPipePtr in a kernel that has no TPipe");
    }
    return pipe;
}
