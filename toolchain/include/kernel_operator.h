// The Ascend C kernel API, as far as the bundled toolchain implements it.
#pragma once

#include <cassert>

#include "adv_api/activation/softmax.h"
#include "adv_api/math/functions.h"
#include "adv_api/normalization/layernorm.h"
#include "adv_api/quantization/quantize.h"
#include "adv_api/reduce/reduce.h"
#include "adv_api/rows/rows.h"
#include "basic_api/kernel_basic_intf.h"
