// Synchronisation within a core. Instructions run in program order here, so these change no result. They serve
// to find hazards, and a wait that nothing would end is a fault.
#pragma once

#include <cstdint>

#include "ascrun/builtins.h"

namespace ascrun {

void Barrier(pipe_t pipe, Site site);
void SetEvent(pipe_t from, pipe_t to, int32_t id, Site site);
void WaitEvent(pipe_t from, pipe_t to, int32_t id, Site site);
uint8_t AllocMutex(Site site);
void ReleaseMutex(uint8_t id, Site site);
void UseMutex(bool lock, pipe_t pipe, uint8_t id, Site site);

constexpr uint8_t EventCode(pipe_t from, pipe_t to) { return static_cast<uint8_t>(from << 4 | to); }

} // namespace ascrun

namespace AscendC {

using TEventID = int8_t;

enum class HardEvent : uint8_t {
    MTE2_V = ascrun::EventCode(PIPE_MTE2, PIPE_V),
    MTE2_S = ascrun::EventCode(PIPE_MTE2, PIPE_S),
    MTE2_MTE3 = ascrun::EventCode(PIPE_MTE2, PIPE_MTE3),
    MTE3_V = ascrun::EventCode(PIPE_MTE3, PIPE_V),
    MTE3_S = ascrun::EventCode(PIPE_MTE3, PIPE_S),
    MTE3_MTE2 = ascrun::EventCode(PIPE_MTE3, PIPE_MTE2),
    V_V = ascrun::EventCode(PIPE_V, PIPE_V),
    V_S = ascrun::EventCode(PIPE_V, PIPE_S),
    V_MTE2 = ascrun::EventCode(PIPE_V, PIPE_MTE2),
    V_MTE3 = ascrun::EventCode(PIPE_V, PIPE_MTE3),
    S_V = ascrun::EventCode(PIPE_S, PIPE_V),
    S_MTE2 = ascrun::EventCode(PIPE_S, PIPE_MTE2),
    S_MTE3 = ascrun::EventCode(PIPE_S, PIPE_MTE3),
};

template <HardEvent event>
void SetFlag(int32_t id, ASCRUN_SITE)
{
    ascrun::SetEvent(pipe_t(uint8_t(event) >> 4), pipe_t(uint8_t(event) & 15), id, site);
}

template <HardEvent event>
void WaitFlag(int32_t id, ASCRUN_SITE)
{
    ascrun::WaitEvent(pipe_t(uint8_t(event) >> 4), pipe_t(uint8_t(event) & 15), id, site);
}

template <pipe_t pipe>
void PipeBarrier(ASCRUN_SITE) { ascrun::Barrier(pipe, site); }

template <pipe_t from, pipe_t to>
class TQueSync {
    static_assert(from != to, "TQueSync joins two different pipes; within one, use PipeBarrier");

public:
    void SetFlag(TEventID id, ASCRUN_SITE) { ascrun::SetEvent(from, to, id, site); }
    void WaitFlag(TEventID id, ASCRUN_SITE) { ascrun::WaitEvent(from, to, id, site); }
};

enum class MemDsbT { ALL, DDR, UB, SEQ };

template <MemDsbT>
void DataSyncBarrier(ASCRUN_SITE) { ascrun::Barrier(PIPE_ALL, site); }

using MutexID = uint8_t;

inline MutexID AllocMutexID(ASCRUN_SITE) { return ascrun::AllocMutex(site); }
inline void ReleaseMutexID(MutexID id, ASCRUN_SITE) { ascrun::ReleaseMutex(id, site); }

struct Mutex {
    template <pipe_t pipe>
    static void Lock(MutexID id, ASCRUN_SITE) { ascrun::UseMutex(true, pipe, id, site); }

    template <pipe_t pipe>
    static void Unlock(MutexID id, ASCRUN_SITE) { ascrun::UseMutex(false, pipe, id, site); }
};

// These let a launch overlap the next one. Here a launch has finished when it returns.
inline void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

} // namespace AscendC

inline void pipe_barrier(pipe_t pipe, ASCRUN_SITE) { ascrun::Barrier(pipe, site); }

inline void set_flag(pipe_t from, pipe_t to, event_t id, ASCRUN_SITE)
{
#if __NPU_ARCH__ == 3510
    if (from == to) {
        ascrun::Fault(site, "set_flag from a pipe to itself hangs dav-3510; use PipeBarrier");
    }
#endif
    ascrun::SetEvent(from, to, id, site);
}

inline void wait_flag(pipe_t from, pipe_t to, event_t id, ASCRUN_SITE) { ascrun::WaitEvent(from, to, id, site); }
