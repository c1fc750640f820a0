// The scratch space that the reductions along an axis need.
#pragma once

#include <cstdint>

#include "adv_api/common_types.h"
#include "ascrun/site.h"
#include "graph/tensor.h"
#include "graph/types.h"
#include "tiling/platform/platform_ascendc.h"

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

} // namespace AscendC

namespace ascrun {
uint32_t ReduceScratchBytes(const ge::Shape& shape, ge::DataType type, AscendC::ReducePattern pattern,
                            bool reusesSource, Site site);
}

namespace AscendC {

#define ASCRUN_REDUCE_TMP_SIZE(name)                                                                            \
    inline void name(const TensorShape& shape, TensorDataType type, ReducePattern pattern, bool /*srcInnerPad*/, \
                     bool isReuseSource, uint32_t& maxBytes, uint32_t& minBytes, ASCRUN_SITE)                   \
    {                                                                                                           \
        ascrun::NoteQueryOfPlatform(site);                                                                      \
        maxBytes = minBytes = ascrun::ReduceScratchBytes(shape, type, pattern, isReuseSource, site);            \
    }

ASCRUN_REDUCE_TMP_SIZE(GetReduceMaxMaxMinTmpSize)
ASCRUN_REDUCE_TMP_SIZE(GetReduceMinMaxMinTmpSize)
ASCRUN_REDUCE_TMP_SIZE(GetReduceSumMaxMinTmpSize)
ASCRUN_REDUCE_TMP_SIZE(GetReduceMeanMaxMinTmpSize)
#undef ASCRUN_REDUCE_TMP_SIZE

} // namespace AscendC
