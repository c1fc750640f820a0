// The host side of the high-level API.
#pragma once

#include "adv_api/matmul/matmul_tiling.h"
#include "adv_api/reduce/reduce_tiling.h"
#include "register/tilingdata_base.h"
#include "securec.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_functions.h"
