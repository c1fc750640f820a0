#include "kernel_operator.h"
#include "reduce_sum_custom_tiling.h"

// With two buffers, one row is copied in while the one before it is added.
constexpr int32_t BUFFER_COUNT = 2;

template <typename T>
class KernelReduceSum {
public:
    __aicore__ inline KernelReduceSum(GM_ADDR x, GM_ADDR y, const ReduceSumCustomTilingData& tiling) : tiling(tiling)
    {
        xGlobal.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x), tiling.outer * tiling.rows * tiling.columns);
        yGlobal.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y), tiling.outer * tiling.columns);
        pipe.InitBuffer(rowQueue, BUFFER_COUNT, tiling.tileColumns * sizeof(T));
        pipe.InitBuffer(sumQueue, BUFFER_COUNT, tiling.tileColumns * sizeof(T));
    }

    // The blocks take the tiles in turn.
    __aicore__ inline void Process()
    {
        const uint32_t tilesPerRow = (tiling.columns + tiling.tileColumns - 1) / tiling.tileColumns;
        const uint32_t tiles = tiling.outer * tilesPerRow;
        for (uint32_t tile = AscendC::GetBlockIdx(); tile < tiles; tile += AscendC::GetBlockNum()) {
            const uint32_t column = tile % tilesPerRow * tiling.tileColumns;
            const uint32_t left = tiling.columns - column;
            SumTile(tile / tilesPerRow, column, left < tiling.tileColumns ? left : tiling.tileColumns);
        }
    }

private:
    __aicore__ inline void SumTile(uint32_t outer, uint32_t column, uint32_t count)
    {
        // DataCopyPad moves any number of bytes, where DataCopy moves whole blocks of 32.
        const AscendC::DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        const AscendC::DataCopyPadExtParams<T> noPadding{false, 0, 0, 0};

        AscendC::LocalTensor<T> sum = sumQueue.template AllocTensor<T>();
        AscendC::Duplicate(sum, static_cast<T>(0), count);
        for (uint32_t index = 0; index < tiling.rows; ++index) {
            AscendC::LocalTensor<T> row = rowQueue.template AllocTensor<T>();
            const uint32_t offset = (outer * tiling.rows + index) * tiling.columns + column;
            AscendC::DataCopyPad(row, xGlobal[offset], copy, noPadding);
            rowQueue.EnQue(row);

            row = rowQueue.template DeQue<T>();
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Add(sum, sum, row, count);
            rowQueue.FreeTensor(row);
        }
        sumQueue.EnQue(sum);

        sum = sumQueue.template DeQue<T>();
        AscendC::DataCopyPad(yGlobal[outer * tiling.columns + column], sum, copy);
        sumQueue.FreeTensor(sum);
    }

    const ReduceSumCustomTilingData& tiling;
    AscendC::TPipe pipe;
    AscendC::TQue<AscendC::TPosition::VECIN, BUFFER_COUNT> rowQueue;
    AscendC::TQue<AscendC::TPosition::VECOUT, BUFFER_COUNT> sumQueue;
    AscendC::GlobalTensor<T> xGlobal;
    AscendC::GlobalTensor<T> yGlobal;
};

// This is compiled once for each type of x, which is DTYPE_X.
extern "C" __global__ __aicore__ void reduce_sum_custom(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(ReduceSumCustomTilingData);
    GET_TILING_DATA(tilingData, tiling);
    KernelReduceSum<DTYPE_X> kernel(x, y, tilingData);
    kernel.Process();
}
