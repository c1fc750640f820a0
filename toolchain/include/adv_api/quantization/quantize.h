// Conversions between floating point and integers by a scale and an offset.
#pragma once

#include "ascrun/high_level.h"

namespace AscendC {

enum class QuantizePolicy : int32_t { PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP };
using DequantizePolicy = QuantizePolicy;
using AntiQuantizePolicy = QuantizePolicy;

struct QuantizeConfig {
    QuantizePolicy policy;
    bool hasOffset;
    RoundMode roundMode = RoundMode::CAST_RINT;
    int32_t kDim = 1;
};

struct DequantizeConfig {
    QuantizePolicy policy;
    bool hasOffset = false;
    int32_t kDim = 1;
};
using AntiQuantizeConfig = DequantizeConfig;

struct QuantizeParams {
    uint32_t m;
    uint32_t n;
    uint32_t groupSize = 0;
};
using DequantizeParams = QuantizeParams;
using AntiQuantizeParams = QuantizeParams;

struct DequantParams {
    uint32_t m;
    uint32_t n;
    uint32_t calCount;
};

} // namespace AscendC

namespace ascrun {

enum class Rescaling { QUANTIZE, DEQUANTIZE, ANTIQUANTIZE };

// A tensor of scales or offsets has one for each column, for each row, or one in all. A null offset is zero.
struct Factors {
    Operand scale;
    Operand offset;
    AscendC::QuantizePolicy policy;
};

// Each step is rounded to `working`, as on the chip, since the last rounding makes a whole unit of a small difference.
void Rescale(const char* name, Rescaling kind, const Operand& dst, const Operand& src, const Factors& factors,
             const Rows& rows, Type working, AscendC::RoundMode mode, const Scratch& scratch, Site site);

template <const auto& config, typename Scale, typename Offset>
Factors FactorsOf(const Scale& scale, const Offset& offset)
{
    static_assert(config.policy != AscendC::QuantizePolicy::PER_GROUP, ASCRUN_NEEDS_REAL_CANN("PER_GROUP"));
    return {TensorOrScalar(scale), config.hasOffset ? TensorOrScalar(offset) : Operand(), config.policy};
}

// A row of the result starts on a block of its own.
template <typename T, typename U, typename Scale>
void CheckRescaling(const char* name, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src,
                    const Scale& scale, int64_t scales, const Rows& rows, const Temporary& scratch, Site site)
{
    const int64_t perBlock = BLOCK_BYTES / sizeof(T);
    const int64_t stride = rows.rows == 1 ? rows.stride : (rows.stride + perBlock - 1) / perBlock * perBlock;
    Workload work(rows.rows, rows.stride, sizeof(T));
    work.Using(rows.columns).Beside(scales, sizeof(U)).With(work.HIGH_PRECISION, TypeOf<T>() != Type::F16);
    CheckRules(name, work,
               {Out("dst", dst, rows.rows * stride), In("src", src, rows.rows * rows.stride),
                In("scale", scale, scales)},
               scratch, site);
}

} // namespace ascrun

#define ASCRUN_RESCALE(name, kind, factors, rows, working, mode, scratch)                                              \
    ascrun::Rescale(#name, ascrun::Rescaling::kind, ascrun::Tensor(dst), ascrun::Tensor(src), factors, rows, working,  \
                    mode, scratch, site)

#define ASCRUN_BY_CONFIG(name, kind, Config, mode, SCRATCH, GIVEN)                                                     \
    template <const Config& config, typename T, typename U, typename Scale, typename Offset>                           \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Scale& scale, const Offset& offset,          \
              SCRATCH() const QuantizeParams& shape, ASCRUN_SITE)                                                      \
    {                                                                                                                  \
        static_assert(!config.hasOffset || ascrun::Rescaling::kind != ascrun::Rescaling::DEQUANTIZE,                   \
                      ASCRUN_NEEDS_REAL_CANN("Dequantize with an offset"));                                            \
        const uint32_t scales = config.policy == QuantizePolicy::PER_CHANNEL ? shape.n : 1;                            \
        ascrun::CheckRescaling(#name, dst, src, scale, scales, {shape.m, shape.n, shape.n}, GIVEN(), site);            \
        ASCRUN_RESCALE(name, kind, ascrun::FactorsOf<config>(scale, offset), ascrun::Rows(shape.m, shape.n, shape.n),  \
                       ascrun::Type::F32, mode, GIVEN());                                                              \
    }

#define ASCRUN_QUANTIZATIONS(unused, SCRATCH, GIVEN)                                                                   \
    ASCRUN_BY_CONFIG(Quantize, QUANTIZE, QuantizeConfig, config.roundMode, SCRATCH, GIVEN)                             \
    ASCRUN_BY_CONFIG(Dequantize, DEQUANTIZE, DequantizeConfig, RoundMode::CAST_RINT, SCRATCH, GIVEN)                   \
    ASCRUN_BY_CONFIG(AntiQuantize, ANTIQUANTIZE, AntiQuantizeConfig, RoundMode::CAST_RINT, SCRATCH, GIVEN)             \
    template <typename T, bool isReuseSource = false>                                                                  \
    void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, SCRATCH() float scale, float offset,   \
                     uint32_t count = ascrun::WHOLE, ASCRUN_SITE)                                                      \
    {                                                                                                                  \
        const ascrun::Factors factors{ascrun::Scalar(scale), ascrun::Scalar(offset), QuantizePolicy::PER_TENSOR};      \
        const ascrun::Rows all(count == ascrun::WHOLE ? src.GetSize() : count);                                        \
        ascrun::CheckRescaling("AscendQuant", dst, src, scale, 1, all, GIVEN(), site);                                 \
        ASCRUN_RESCALE(AscendQuant, QUANTIZE, factors, all, ascrun::Type::F16, RoundMode::CAST_RINT, GIVEN());         \
    }                                                                                                                  \
    template <typename T, typename U, typename Scale>                                                                  \
    void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Scale& scale,                       \
                       SCRATCH() DequantParams shape, ASCRUN_SITE)                                                     \
    {                                                                                                                  \
        const ascrun::Factors factors{ascrun::TensorOrScalar(scale), {}, QuantizePolicy::PER_CHANNEL};                 \
        const ascrun::Rows rows(shape.m, shape.calCount, shape.n);                                                     \
        ascrun::CheckRescaling("AscendDequant", dst, src, scale, shape.calCount, rows, GIVEN(), site);                 \
        ASCRUN_RESCALE(AscendDequant, DEQUANTIZE, factors, rows, ascrun::Type::F32, RoundMode::CAST_RINT, GIVEN());    \
    }                                                                                                                  \
    template <typename U, typename T, bool isTranspose, typename Factor>                                               \
    void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Factor& offset,                   \
                         const Factor& scale, SCRATCH() uint32_t k, ASCRUN_SITE)                                       \
    {                                                                                                                  \
        static_assert(!isTranspose, ASCRUN_NEEDS_REAL_CANN("AscendAntiQuant of a transposed matrix"));                 \
        const uint32_t columns = k == 0 ? 0 : src.GetSize() / k;                                                       \
        if constexpr (ascrun::IS_TENSOR<Factor>) {                                                                     \
            if (scale.GetSize() >= 2 * columns) {                                                                      \
                ascrun::Unsupported("AscendAntiQuant by groups");                                                      \
            }                                                                                                          \
        }                                                                                                              \
        const ascrun::Factors factors{ascrun::TensorOrScalar(scale), ascrun::TensorOrScalar(offset),                   \
                                      QuantizePolicy::PER_CHANNEL};                                                    \
        ascrun::CheckRescaling("AscendAntiQuant", dst, src, scale, ascrun::IS_TENSOR<Factor> ? columns : 1,            \
                               {k, columns, columns}, GIVEN(), site);                                                  \
        const ascrun::Type working = std::is_same_v<T, half> ? ascrun::Type::F16 : ascrun::Type::F32;                  \
        ASCRUN_RESCALE(AscendAntiQuant, ANTIQUANTIZE, factors, ascrun::Rows(k, columns, columns), working,             \
                       RoundMode::CAST_RINT, GIVEN());                                                                 \
    }

namespace AscendC {
ASCRUN_BOTH_FORMS(ASCRUN_QUANTIZATIONS, )
} // namespace AscendC

#undef ASCRUN_QUANTIZATIONS
#undef ASCRUN_BY_CONFIG
#undef ASCRUN_RESCALE
