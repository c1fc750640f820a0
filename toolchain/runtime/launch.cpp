// Running a kernel: its blocks one after another, each with a fresh UB.
#include "device.h"
#include "trace.h"

namespace ascrun {

__thread int64_t block_idx = 0;
__thread int64_t block_num = 0;

namespace {

constexpr int64_t MAX_BLOCKS = 65535;

__thread Core* runningCore = nullptr;

struct alignas(BLOCK_BYTES) UbBlock {
    uint8_t bytes[BLOCK_BYTES];
};

void RunBlock(Core& core, void (*runBlock)(void*), void* context)
{
    std::memset(core.ub, FRESH_UB, core.chip.ubBytes);
    runningCore = &core;
    block_idx = core.block;
    block_num = core.launch.blocks;
    runBlock(context);
    CheckEventsAtEnd(core);
    runningCore = nullptr;
    if (IsTracing()) {
        TraceBlock(core, nullptr);
    }
}

} // namespace

Core* RunningCore() { return runningCore; }

Core& RequireCore(const char* name, Site site)
{
    if (runningCore == nullptr) {
        Fault(site, "%s outside a kernel; start a kernel with <<<>>>", name);
    }
    return *runningCore;
}

void RunKernel(const LaunchConfig& config, void (*runBlock)(void*), void* context)
{
    if (runningCore != nullptr) {
        Fault(config.site, "launch of kernel %s from a kernel", config.kernel);
    }
    if (config.blocks < 1 || config.blocks > MAX_BLOCKS) {
        Fault(config.site, "launch of kernel %s with %ld blocks; the range is 1 to %ld", config.kernel, config.blocks,
              MAX_BLOCKS);
    }
    NoteLaunch(config);
    // What the host has printed so far should outlive a kernel that crashes.
    std::fflush(stdout);
    if (IsTracing()) {
        TraceStartOfLaunch();
    }

    const Chip& chip = CurrentChip();
    std::vector<UbBlock> ub(RoundUpToBlock(chip.ubBytes) / BLOCK_BYTES);
    for (int64_t block = 0; block < config.blocks; ++block) {
        Core core{chip, config, block, reinterpret_cast<uint8_t*>(ub.data())};
        RunBlock(core, runBlock, context);
    }
    CheckMargins(config);
}

} // namespace ascrun
