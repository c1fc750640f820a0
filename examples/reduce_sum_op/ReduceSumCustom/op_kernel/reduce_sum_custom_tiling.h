#ifndef REDUCE_SUM_CUSTOM_TILING_H
#define REDUCE_SUM_CUSTOM_TILING_H

#include <cstdint>

// The input is seen as [outer, rows, columns], and summed over its rows. A tile is a run of columns.
struct ReduceSumCustomTilingData {
    uint32_t outer;
    uint32_t rows;
    uint32_t columns;
    uint32_t tileColumns;
};

#endif
