// The Ascend C kernel API, as far as the bundled toolchain implements it.
#pragma once

#include <cassert>

#include "adv_api/reduce/reduce.h"
#include "basic_api/kernel_basic_intf.h"
