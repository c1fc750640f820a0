// Synchronisation between cores.
#include "basic_api/kernel_operator_cross_core_intf.h"
#include "element_types.h"
#include "grid.h"
#include "pipe_order.h"

namespace ascrun {
namespace {

// The first three are the modes of CrossCoreSetFlag.
enum Counted : int64_t { SET_FOR_ALL, SET_FOR_PAIR, SET_FOR_OTHER_UNIT, FLAG_WAITS, ARRIVALS, NOTICES, TURNS };

int64_t& CountOf(const Core& core, Counted what, int64_t of, int64_t id) { return core.grid.counters[{what, of, id}]; }

// Each of these calls first lets all pipes of its own core finish.
Core& Drain(const char* name, Site site)
{
    Core& core = Issue(name, PIPE_ALL, site, {});
    core.order->Barrier(PIPE_ALL);
    return core;
}

void WaitForOthers(Core& core, const char* name, Site site, const std::function<bool()>& ready)
{
    if (!ready()) {
        core.grid.Wait(core, name, site, ready);
    }
    core.grid.races.NoteWait(core);
}

int64_t VectorCores(const Core& core) { return core.launch.blocks * core.grid.VectorsPerBlock(); }
int64_t VectorIndex(const Core& core) { return core.block * core.grid.VectorsPerBlock() + core.subBlock; }

void Meet(Core& core, int64_t cores, Site site)
{
    int64_t& arrivals = CountOf(core, ARRIVALS, 0, cores);
    const int64_t goal = (arrivals++ / cores + 1) * cores;
    WaitForOthers(core, "SyncAll", site, [&] { return arrivals >= goal; });
}

// Each core's flag has a block of the workspace to itself.
int32_t& FlagIn(const char* name, const Global& workspace, int64_t slot, Site site)
{
    const int64_t offset = slot * BLOCK_BYTES;
    CheckAccess(name, {"gmWorkspace", workspace, true, {{offset, offset + BLOCK_BYTES}}, 4, false}, site);
    return *reinterpret_cast<int32_t*>(workspace.address + offset);
}

// How often all the cores of one unit, in a range of blocks, have set a flag.
int64_t SetByAll(const Core& core, Counted mode, int id, bool byCubes, int64_t firstBlock, int64_t blocks)
{
    const Grid& grid = core.grid;
    std::optional<int64_t> least;
    for (int64_t other = firstBlock * grid.CoresPerBlock(); other < (firstBlock + blocks) * grid.CoresPerBlock();
         ++other) {
        if ((other % grid.CoresPerBlock() >= grid.VectorsPerBlock()) == byCubes) {
            least = std::min(least.value_or(INT64_MAX), CountOf(core, mode, other, id));
        }
    }
    return least.value_or(0);
}

// Only a warning, as one of the vendor's own samples does it.
void WarnIfVectorOnly(const Core& core, const char* name, Site site)
{
    if (core.grid.isVectorOnly) {
        Warn(site, "%s can hang on the chip in a vector-only kernel; declare it __mix__(0, 1) or KERNEL_TYPE_MIX_AIV_1_0",
             name);
    }
}

} // namespace

void SyncCores(bool vectorsOnly, Site site)
{
    Core& core = Drain("SyncAll", site);
    WarnIfVectorOnly(core, "SyncAll", site);
    if (!(vectorsOnly && core.isCube)) {
        Meet(core, vectorsOnly ? VectorCores(core) : core.launch.blocks * core.grid.CoresPerBlock(), site);
    }
}

void SyncCoresThrough(const Global& workspace, int64_t usedCores, Site site)
{
    Core& core = Drain("SyncAll", site);
    if (core.isCube) {
        return;
    }
    if (usedCores < 0 || usedCores > VectorCores(core)) {
        Fault(site, "SyncAll: usedCores is %ld, and the launch has %ld", usedCores, VectorCores(core));
    }
    if (FlagIn("SyncAll", workspace, VectorIndex(core), site) != 0) {
        Fault(site, "SyncAll: gmWorkspace must be set to zero first");
    }
    Meet(core, usedCores == 0 ? VectorCores(core) : usedCores, site);
}

void UseBlockFlag(bool set, const Global& workspace, int64_t block, int64_t event, Site site)
{
    const char* name = set ? "IBSet" : "IBWait";
    Core& core = Drain(name, site);
    if (core.isCube) {
        return;
    }
    int32_t& flag = FlagIn(name, workspace, event * VectorCores(core) + block, site);
    if (flag != 0 && flag != 1) {
        Fault(site, "%s: gmWorkspace must be set to zero first", name);
    }
    if (!set || flag != 0) {
        WaitForOthers(core, name, site, [&] { return flag == (set ? 0 : 1); });
    }
    flag = set ? 1 : 0;
}

void TakeTurn(Turn step, const Global& workspace, Site site)
{
    static const char* const names[] = {"InitDetermineComputeWorkspace", "WaitPreBlock", "NotifyNextBlock"};
    const char* name = names[static_cast<int>(step)];
    Core& core = Drain(name, site);
    if (core.isCube) {
        return;
    }
    const int64_t self = VectorIndex(core);
    int32_t& flag = FlagIn(name, workspace, self, site);
    if (step == Turn::PREPARE) {
        flag = 0;
    } else if (flag != 0) {
        Fault(site, "%s before InitDetermineComputeWorkspace", name);
    } else if (step == Turn::PASS_ON) {
        ++CountOf(core, NOTICES, self, 0);
    } else {
        // The first core follows the last one's previous round.
        const int64_t needed = ++CountOf(core, TURNS, self, 0) - (self == 0 ? 1 : 0);
        const int64_t& notices = CountOf(core, NOTICES, (self == 0 ? VectorCores(core) : self) - 1, 0);
        WaitForOthers(core, name, site, [&] { return notices >= needed; });
    }
}

void SetCrossCoreFlag(int mode, pipe_t pipe, int id, Site site)
{
    const Core& core = Issue("CrossCoreSetFlag", pipe, site, {});
    RequireCall("CrossCoreSetFlag", site);
    Check("CrossCoreSetFlag", limits::CROSS_CORE_FLAG, id, site);
    if (pipe == PIPE_S || pipe == PIPE_ALL) {
        Fault(site, "CrossCoreSetFlag does not take PIPE_%s; name the pipe that wrote the data", PipeName(pipe));
    }
    WarnIfVectorOnly(core, "CrossCoreSetFlag", site);
    ++CountOf(core, Counted(mode), core.index, id);
}

void WaitCrossCoreFlag(int id, Site site)
{
    Core& core = Drain("CrossCoreWaitFlag", site);
    RequireCall("CrossCoreWaitFlag", site);
    Check("CrossCoreWaitFlag", limits::CROSS_CORE_FLAG, id, site);
    const int64_t needed = ++CountOf(core, FLAG_WAITS, core.index, id);
    WaitForOthers(core, "CrossCoreWaitFlag", site, [&] {
        return SetByAll(core, SET_FOR_ALL, id, core.isCube, 0, core.launch.blocks) +
                   SetByAll(core, SET_FOR_PAIR, id, core.isCube, core.block, 1) +
                   SetByAll(core, SET_FOR_OTHER_UNIT, id, !core.isCube, core.block, 1) >=
               needed;
    });
}

} // namespace ascrun
