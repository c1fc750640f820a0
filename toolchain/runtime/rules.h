// The ranges that CANN sets for the arguments of the basic calls.
#pragma once

#include "core.h"

namespace ascrun {

// Who would notice that a rule is broken. CANN's cpu mode stops at some things that the chip may let pass. An operator
// is only ever built for the chip, so in its kernel those are warnings.
enum class Judge { CHIP, CPU_MODE };

struct Limit {
    const char* what;
    int64_t lowest;
    int64_t highest;
    int64_t multipleOf;
    Judge judge;
    const char* advice = "";
};

namespace limits {

constexpr int64_t ANY = INT64_MAX;
constexpr Judge CHIP = Judge::CHIP, CPU_MODE = Judge::CPU_MODE;

// Buffers and tensors
constexpr Limit BUFFER_BYTES{"the length in bytes", 1, ANY, 1, CPU_MODE};
constexpr Limit QUEUE_BUFFERS{"the number of buffers", 1, ANY, 1, CHIP};
constexpr Limit PIPE_BUFFERS{"the number of buffers in the TPipe", 0, 64, 1, CHIP};
constexpr Limit TENSOR_BYTES{"the length in bytes", BLOCK_BYTES, ANY, BLOCK_BYTES, CPU_MODE};
constexpr Limit TENSOR_ADDRESS{"the UB address", 0, ANY, BLOCK_BYTES, CPU_MODE};
constexpr Limit BUFFERS_IN_USE{"the number of tensors allocated at this position", 0, 8, 1, CHIP,
                               "; each needs one of 8 events, so free one first or use a TBuf"};

// Copies
constexpr Limit COPIED_BYTES{"the length in bytes", 0, ANY, BLOCK_BYTES, CPU_MODE,
                             "; the chip drops the rest, and DataCopyPad moves any length"};
constexpr Limit PIECES{"blockCount", 0, 4095, 1, CHIP};
constexpr Limit PIECE_BYTES{"the length in bytes", 0, 2097151, 1, CHIP};
constexpr Limit PADDING_BYTES{"the padding of one side in bytes", 0, BLOCK_BYTES, 1, CHIP};
constexpr Limit PADDING_OF_64_BITS{"the padding value of a 64-bit type", 0, 0, 1, CHIP};
constexpr Limit SLICE_DIMENSIONS{"the number of dimensions", 1, 8, 1, CHIP};
constexpr Limit INNER_BURST{"burstLen", 1, ANY, 1, CHIP};
constexpr Limit OUTER_BURST{"burstLen of an outer dimension", 1, 1, 1, CPU_MODE};
constexpr Limit COPY_REPEAT_STRIDE{"a repeat stride", 0, 4095, 1, CHIP};

// Vector instructions
constexpr Limit REPEATS{"the number of repeats", 0, 255, 1, CHIP};
constexpr Limit LANES_ON_2002{"the number of lanes in the mask", 1, ANY, 1, CHIP};
constexpr Limit SHIFT_OF_16_BITS{"the shift", 0, 16, 1, CPU_MODE};
constexpr Limit SHIFT_OF_32_BITS{"the shift", 0, 32, 1, CPU_MODE};
constexpr Limit COMPARED_BYTES{"the length in bytes", 0, ANY, REPEAT_BYTES, CPU_MODE, "; round the count up"};
constexpr Limit REDUCED_COUNT{"the count", 1, ANY, 1, CPU_MODE};
constexpr Limit REDUCE_STRIDE{"a stride", 0, 65535, 1, CHIP};
constexpr Limit BRCB_BLOCK_STRIDE{"dstBlkStride", 1, ANY, 1, CHIP};
constexpr Limit GATHER_PATTERN{"the fixed pattern", 1, 7, 1, CHIP};
constexpr Limit GATHER_PATTERN_ON_2002{"the fixed pattern", 1, 6, 1, CHIP};
constexpr Limit GATHERED_COUNT{"the mask of reduceMode", 1, ANY, 1, CPU_MODE};
constexpr Limit GATHERED_REPEATS{"repeatTimes of reduceMode", 1, ANY, 1, CPU_MODE};
constexpr Limit SQUARE_SIDE{"hSize or wSize", 16, 16, 1, CPU_MODE};
constexpr Limit TRANSPOSED_SIDE{"cSize or hSize * wSize", 0, 4095, 1, CHIP};
constexpr Limit TRANSPOSED_PLANE{"hSize * wSize in bytes", 0, ANY, BLOCK_BYTES, CHIP};
constexpr Limit MERGED_LIST{"the length of a list", 0, 4095, 1, CHIP};

// Calls with nothing to do. CANN's cpu mode still counts their strides, and its sum then wraps around.
constexpr const char* SKIP_IT = "; skip the call when it has nothing to do";
constexpr Limit EMPTY_COPY_GAP{"the gap in the UB of an empty copy", 0, 0, 1, CPU_MODE, SKIP_IT};
constexpr Limit EMPTY_MASK_REPEATS{"the number of repeats with an empty mask", 0, 1, 1, CPU_MODE, SKIP_IT};
constexpr Limit EMPTY_MASK_STRIDE{"a block stride with an empty mask", 0, 1, 1, CPU_MODE, SKIP_IT};
constexpr Limit NO_REPEATS_STRIDE{"dstRepStride with no repeats", 0, 1, 1, CPU_MODE, SKIP_IT};

// Synchronisation
constexpr Limit EVENT_ID{"the event id", 0, 7, 1, CHIP};
constexpr Limit CROSS_CORE_FLAG{"the flag id", 0, 15, 1, CHIP};

} // namespace limits

void Check(const char* name, const Limit& limit, int64_t value, Site site);

// Reports a broken rule as its judge demands.
void Break(Judge judge, const std::string& message, Site site);

// Whether the running kernel is held to the rules of CANN's cpu mode.
bool HasCpuModeRules();

// While one exists, the kernels that its thread launches are an operator's.
class OperatorLaunch {
public:
    OperatorLaunch();
    ~OperatorLaunch();
    OperatorLaunch(const OperatorLaunch&) = delete;
    OperatorLaunch& operator=(const OperatorLaunch&) = delete;

    static bool IsUnderWay();
};

} // namespace ascrun
