// Synchronisation between cores. The calls need no space in the UB here, so they leave ubWorkspace alone.
#pragma once

#include "basic_api/kernel_tensor.h"

namespace ascrun {

enum class Turn { PREPARE, AWAIT, PASS_ON };

void SyncCores(bool vectorsOnly, Site site);
void SyncCoresThrough(const Global& workspace, int64_t usedCores, Site site);
void UseBlockFlag(bool set, const Global& workspace, int64_t block, int64_t event, Site site);
void TakeTurn(Turn step, const Global& workspace, Site site);
void SetCrossCoreFlag(int mode, pipe_t pipe, int id, Site site);
void WaitCrossCoreFlag(int id, Site site);

} // namespace ascrun

namespace AscendC {

template <bool isAIVOnly = true>
void SyncAll(ASCRUN_SITE) { ascrun::SyncCores(isAIVOnly, site); }

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>&, int32_t usedCores = 0, ASCRUN_SITE)
{
    ascrun::SyncCoresThrough(gmWorkspace.Place(), usedCores, site);
}

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>&, int32_t block, int32_t event,
           ASCRUN_SITE)
{
    ascrun::UseBlockFlag(true, gmWorkspace.Place(), block, event, site);
}

template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>&, int32_t block, int32_t event,
            ASCRUN_SITE)
{
    ascrun::UseBlockFlag(false, gmWorkspace.Place(), block, event, site);
}

#define ASCRUN_TURN(name, step)                                                                           \
    inline void name(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>&, ASCRUN_SITE)  \
    {                                                                                                     \
        ascrun::TakeTurn(ascrun::Turn::step, gmWorkspace.Place(), site);                                  \
    }

ASCRUN_TURN(InitDetermineComputeWorkspace, PREPARE)
ASCRUN_TURN(WaitPreBlock, AWAIT)
ASCRUN_TURN(NotifyNextBlock, PASS_ON)
#undef ASCRUN_TURN

template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(uint16_t id, ASCRUN_SITE)
{
    static_assert(mode <= 2, ASCRUN_NEEDS_REAL_CANN("CrossCoreSetFlag in mode 4"));
    ascrun::SetCrossCoreFlag(mode, pipe, id, site);
}

template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, ASCRUN_SITE)
{
    static_assert(mode <= 2, ASCRUN_NEEDS_REAL_CANN("CrossCoreWaitFlag in mode 4"));
    ascrun::WaitCrossCoreFlag(id, site);
}

} // namespace AscendC
