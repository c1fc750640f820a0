// What a kernel has when a program launches it, and no operator's framework does.
#pragma once

#include <cstdint>

#include "ascrun/launch.h"

#ifdef ASCRUN_TIKICPULIB
#include "ascrun/cpu_debug.h"

#define TILING_KEY_IS(key) (::ascrun::cpuTilingKey == static_cast<uint64_t>(key))
#endif

namespace ascrun {

// Null unless this launch has named one.
uint8_t* SystemWorkspace();
void SetSystemWorkspace(uint8_t* workspace, Site site);
uint8_t* UserWorkspace(Site site);

// bisheng puts this call first in a kernel of a library with HAVE_WORKSPACE.
inline uint8_t* EnterWorkspace(uint8_t* workspace, ASCRUN_SITE)
{
    SetSystemWorkspace(workspace, site);
    return workspace != nullptr ? UserWorkspace(site) : nullptr;
}

// As templates, these yield to an operator's.
namespace direct_launch {

// Nothing here uses the system's workspace, but kernels test for it.
template <typename Byte = uint8_t>
Byte* GetSysWorkSpacePtr()
{
    static Byte unused;
    return SystemWorkspace() != nullptr ? SystemWorkspace() : &unused;
}

// CANN's cpu mode keeps a system workspace of its own, and leaves all of the program's to the kernel.
#ifdef ASCENDC_CPU_DEBUG
template <typename = void>
void SetSysWorkspace(uint8_t* workspace, ASCRUN_SITE)
{
    if (workspace == nullptr) {
        Fault(site, "SetSysWorkspace of a null pointer");
    }
}

template <typename = void>
uint8_t* GetUserWorkspace(uint8_t* workspace) { return workspace; }
#else
template <typename = void>
void SetSysWorkspace(uint8_t* workspace, ASCRUN_SITE)
{
    if (SystemWorkspace() == nullptr) {
        SetSystemWorkspace(workspace, site);
    }
}

template <typename = void>
uint8_t* GetUserWorkspace(uint8_t*, ASCRUN_SITE) { return UserWorkspace(site); }
#endif

} // namespace direct_launch

} // namespace ascrun

namespace AscendC {

using namespace ascrun::direct_launch;

inline void SetSysWorkSpace(uint8_t* workspace, ASCRUN_SITE) { SetSysWorkspace(workspace, site); }

} // namespace AscendC

using ascrun::direct_launch::GetSysWorkSpacePtr;
