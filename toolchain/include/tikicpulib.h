// The cpu mode of CANN 7 and 8, in which the host calls a kernel as a function and opens no device.
#pragma once

// Programs rely on CANN's header to include these.
#include <sys/stat.h>
#include <unistd.h>

#include <cassert>
#include <map>
#include <thread>
#include <unordered_map>

#include "ascrun/builtins.h"
#include "ascrun/cpu_debug.h"
#include "securec.h"

// Every block gets the arguments afresh, as each is a process of its own with CANN.
#define ICPU_RUN_KF(kernel, blocks, ...) ::ascrun::RunOnCpu(#kernel, blocks, [&] { kernel(__VA_ARGS__); })
#define ICPU_SET_TILING_KEY(key) static_cast<void>(::ascrun::cpuTilingKey = (key))
