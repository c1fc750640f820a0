// bisheng rewrites `kernel<<<blocks, ub, stream>>>(arguments)` into
// `Launch("kernel", [&](auto&... a) { kernel(a...); }).On(blocks, ub, stream)(arguments)`.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ascrun/site.h"

// Called at start-up by every Ascend C object file, and by the objects that stand for the linked arch and mode.
extern "C" void AscrunCompiledArch(int arch);
extern "C" void AscrunDefaultArch(int arch);
extern "C" void AscrunEnableSim();

namespace ascrun {

extern __thread int64_t block_idx;
extern __thread int64_t block_num;

// Which of its block's cores this thread is.
struct Placement {
    int64_t subBlock;
    int64_t subBlocks;
    bool isCube;
};
extern __thread Placement placement;

// bisheng puts this call first in a __cube__ or __mix__ kernel. A kernel that never calls it has one vector core.
void DeclareCores(int cubes, int vectors, bool isInferred = false, ASCRUN_SITE);

// And this one in a __vector__ kernel, which the chip runs with the unit that synchronises cores switched off.
void DeclareCores();

// bisheng puts one after each array that is defined with __gm__.
struct GmVariable {
    template <typename Array>
    explicit GmVariable(const Array& array, ASCRUN_SITE) { Note(&array, sizeof(array), site); }

    static void Note(const volatile void* address, uint64_t bytes, Site site);
};

struct LaunchConfig {
    const char* kernel;
    Site site;
    int64_t blocks;
    void* stream;
    bool autoSync = true;
};

void RunKernel(const LaunchConfig& config, void (*runBlock)(void* context), void* context);

template <typename Call>
class Launch {
public:
    Launch(const char* kernel, Call call, ASCRUN_SITE) : config_{kernel, site, 0, nullptr}, call_(call) {}

    Launch& WithoutAutoSync()
    {
        config_.autoSync = false;
        return *this;
    }

    // The second value sizes dynamic UB arrays, which cannot be declared here. Older programs pass nullptr.
    template <typename DynamicUb = int>
    Launch& On(int64_t blocks, DynamicUb = 0, void* stream = nullptr)
    {
        config_.blocks = blocks;
        config_.stream = stream;
        return *this;
    }

    // The arguments are evaluated once, and every block gets its own copy.
    template <typename... Arguments>
    void operator()(Arguments... arguments)
    {
        auto block = [&] { call_(arguments...); };
        RunKernel(config_, [](void* context) { (*static_cast<decltype(block)*>(context))(); }, &block);
    }

private:
    LaunchConfig config_;
    Call call_;
};

} // namespace ascrun
