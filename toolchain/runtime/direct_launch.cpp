// The workspace of a kernel that a program launches itself, and the calls of tikicpulib.
#include "ascrun/direct_launch.h"

#include "ascrun/cpu_debug.h"
#include "device.h"
#include "grid.h"

namespace ascrun {
namespace {

// CANN's cpu mode refuses more, whichever chip of dav-2201 it stands for.
constexpr int64_t MAX_CPU_CUBE_CORES = 25;

struct CoresOfBlock {
    int cubes;
    int vectors;
};

// Until the program names a mode, the kernel decides, as it does on the chip.
std::optional<CoresOfBlock> namedCores;

void CheckCpuBlocks(const LaunchConfig& launch)
{
    const int64_t most = namedCores && namedCores->cubes != 0 ? MAX_CPU_CUBE_CORES : 2 * MAX_CPU_CUBE_CORES;
    if (CurrentChip().arch == 2201 && launch.blocks > most) {
        Fault(launch.site, "ICPU_RUN_KF of kernel %s with %ld blocks; CANN's cpu mode takes %ld in this kernel mode",
              launch.kernel, launch.blocks, most);
    }
}

} // namespace

uint64_t cpuTilingKey = 0;

uint8_t* SystemWorkspace() { return RunningCore() != nullptr ? RunningCore()->grid.systemWorkspace : nullptr; }

void SetSystemWorkspace(uint8_t* workspace, Site site)
{
    RequireCore("SetSysWorkspace", site).grid.systemWorkspace = workspace;
}

uint8_t* UserWorkspace(Site site)
{
    const Core& core = RequireCore("GetUserWorkspace", site);
    if (core.grid.systemWorkspace == nullptr) {
        Unsupported("GetUserWorkspace with neither HAVE_WORKSPACE nor SetSysWorkspace");
    }
    return core.grid.systemWorkspace + core.chip.libraryWorkspaceBytes;
}

void RunKernelOnCpu(const char* kernel, int64_t blocks, void (*runBlock)(void*), void* context, Site site)
{
    const LaunchConfig launch{kernel, site, blocks, NoStream()};
    CheckCpuBlocks(launch);
    auto block = [&] {
        if (namedCores) {
            DeclareCores(namedCores->cubes, namedCores->vectors, false, site);
            RequireCore(kernel, site).grid.hasFixedCores = true;
        }
        runBlock(context);
    };
    // The host reads device memory in place, so there is no copy that an audit could spoil.
    DamageWhatChanges([&] {
        RunKernel(launch, [](void* body) { (*static_cast<decltype(block)*>(body))(); }, &block);
    });
}

} // namespace ascrun

namespace AscendC {

void* GmAlloc(size_t bytes, ascrun::Site site)
{
    void* pointer = ascrun::Allocate(bytes, true, site);
    if (pointer == nullptr) {
        ascrun::Fault(site, "GmAlloc of %zu bytes: out of memory", bytes);
    }
    // CANN maps a new file, and programs rely on its zeros.
    return std::memset(pointer, 0, bytes);
}

void GmFree(void* pointer, ascrun::Site site)
{
    if (!ascrun::Release(pointer, true)) {
        ascrun::Fault(site, "GmFree of a pointer that GmAlloc did not return, or that is freed already");
    }
}

void SetKernelMode(KernelMode mode)
{
    const int vectors = mode == KernelMode::MIX_MODE ? 2 : mode == KernelMode::AIC_MODE ? 0 : 1;
    ascrun::namedCores = {mode == KernelMode::AIV_MODE ? 0 : 1, vectors};
}

} // namespace AscendC
