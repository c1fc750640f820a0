// The tiling structures of the high-level API, under the names that a kernel uses.
#pragma once

#include "ascrun/tilings.h"

#define ASCRUN_USE_TILING(name, FIELDS) using AscendC::tiling::name;
ASCRUN_TILINGS(ASCRUN_USE_TILING)

namespace AscendC {
ASCRUN_TILINGS(ASCRUN_USE_TILING)
} // namespace AscendC
#undef ASCRUN_USE_TILING
