// Transpose and TransDataTo5HD.
#pragma once

#include "ascrun/vector.h"

namespace AscendC {

constexpr int NCHW_CONV_ADDR_LIST_SIZE = 16;

enum class TransposeType : uint8_t { TRANSPOSE_ND2ND_B16 = 10, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW };

struct TransposeParamsExt {
    uint16_t nSize = 0;
    uint16_t cSize = 0;
    uint16_t hSize = 0;
    uint16_t wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;

    TransposeParamsExt() {}
    TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
};

struct TransDataTo5HDParams {
    TransDataTo5HDParams() {}
    TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstRepeat, uint16_t srcRepeat)
        : dstHighHalf(dstHigh), srcHighHalf(srcHigh), repeatTimes(repeats), dstRepStride(dstRepeat),
          srcRepStride(srcRepeat) {}

    bool dstHighHalf = false;
    bool srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0;
    uint16_t srcRepStride = 0;
};

} // namespace AscendC

namespace ascrun {

void TransposeMatrices(const Operand& dst, const Local& src, const AscendC::TransposeParamsExt& params, Site site);
void TransposeThrough(const Operand& dst, const Local& src, const Local& scratch,
                      const AscendC::TransposeParamsExt& params, Site site);
void TransposeBlocks(Type type, const Local* dst, const Local* src, const AscendC::TransDataTo5HDParams& params,
                     Site site);

// What GetPhyAddr gave, with the whole UB as its bounds.
Local LocalAt(uint64_t address, Site site);

} // namespace ascrun

namespace AscendC {

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, ASCRUN_SITE)
{
    ascrun::TransposeMatrices(ascrun::Tensor(dst), src.Place(), {}, site);
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,
               const TransposeParamsExt& params, ASCRUN_SITE)
{
    ascrun::TransposeThrough(ascrun::Tensor(dst), src.Place(), scratch.Place(), params, site);
}

template <typename T, typename Address>
void TransDataTo5HD(const Address* dst, const Address* src, const TransDataTo5HDParams& params, ASCRUN_SITE)
{
    ascrun::Local to[NCHW_CONV_ADDR_LIST_SIZE], from[NCHW_CONV_ADDR_LIST_SIZE];
    for (int index = 0; index < NCHW_CONV_ADDR_LIST_SIZE; ++index) {
        if constexpr (ascrun::IS_TENSOR<Address>) {
            to[index] = dst[index].Place();
            from[index] = src[index].Place();
        } else {
            to[index] = ascrun::LocalAt(dst[index], site);
            from[index] = ascrun::LocalAt(src[index], site);
        }
    }
    ascrun::TransposeBlocks(ascrun::TypeOf<T>(), to, from, params, site);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T>* dst, const LocalTensor<T>* src, const TransDataTo5HDParams& params,
                    ASCRUN_SITE)
{
    TransDataTo5HD<T, LocalTensor<T>>(dst, src, params, site);
}

} // namespace AscendC
