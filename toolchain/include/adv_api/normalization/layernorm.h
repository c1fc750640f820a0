// LayerNorm and its kin, which normalise each row of a matrix.
#pragma once

#include "adv_api/common_types.h"
#include "ascrun/high_level.h"

namespace AscendC {

struct LayerNormConfig {
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
    bool isOutputRstd = true;
};

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
};

inline constexpr LayerNormConfig LNCFG_NORM = {};
inline constexpr NormalizeConfig NLCFG_NORM = {};

struct LayerNormPara {
    uint32_t aLength;
    uint32_t rLength;
    uint32_t rLengthWithPadding;
};
using NormalizePara = LayerNormPara;

} // namespace AscendC

namespace ascrun {

// dst = (x - mean) / sqrt(variance + epsilon) * gamma + beta, where x = src * alpha + residual.
// A null operand is left out.
struct Normalization {
    const char* name;
    Operand dst;
    Operand src;
    Rows rows;
    double epsilon;
    bool reusesSource = false;
    // RmsNorm takes the mean to be zero.
    bool centres = true;
    double alpha = 1;
    Operand residual = {};
    Operand gamma = {};
    Operand beta = {};
    Operand givenMean = {};
    Operand givenVariance = {};
    Operand mean = {};
    Operand variance = {};
    Operand inverseDeviation = {};
};

void NormalizeRows(const Normalization& how, const Scratch& scratch, Site site);
void LayerNormGradient(const Operand& pdX, const Operand& normalized, const Operand& dy, const Operand& x,
                       const Operand& variance, const Operand& mean, const Operand& gamma, double epsilon,
                       const Rows& rows, const Scratch& scratch, Site site);
void LayerNormWeightGradients(const Operand& pdGamma, const Operand& pdBeta, const Operand& normalized,
                              const Operand& dy, const Rows& rows, const Scratch& scratch, Site site);

template <typename Tiling>
Rows RowsOf(const Tiling& tiling)
{
    return {int64_t{tiling.bLength} * tiling.sLength, tiling.originalHLength, tiling.hLength};
}

template <typename T>
Operand TensorIf(bool isUsed, const AscendC::LocalTensor<T>& tensor) { return isUsed ? Tensor(tensor) : Operand(); }

inline Workload WorkOf(const Rows& rows, size_t elementBytes, bool reuses)
{
    return Workload(rows.rows, rows.stride, elementBytes).Using(rows.columns).With(Workload::REUSES_SOURCE, reuses);
}

} // namespace ascrun

#define ASCRUN_DST_AND_SRC ascrun::Out("dst", dst, work.Count()), ascrun::In("src", src, work.Count())
#define ASCRUN_WEIGHT(name, isUsed) ascrun::In(#name, name, (isUsed) ? work.usedColumns : 0)
#define ASCRUN_OF_EACH_ROW(name) ascrun::Out(#name, name, work.rows)
#define ASCRUN_WEIGHTS_FIT static_assert(std::is_same_v<U, T> || std::is_same_v<U, float>, "gamma is of T or float")

#define ASCRUN_NORMALIZATIONS(unused, SCRATCH, GIVEN)                                                                  \
    template <typename T, bool isReuseSource = false>                                                                  \
    void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,              \
                   const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,                 \
                   SCRATCH() T epsilon, const LayerNormTiling& tiling, ASCRUN_SITE)                                    \
    {                                                                                                                  \
        ascrun::Normalization how{"LayerNorm", ascrun::Tensor(dst), ascrun::Tensor(src), ascrun::RowsOf(tiling),       \
                                  epsilon, isReuseSource};                                                             \
        how.gamma = ascrun::Tensor(gamma);                                                                             \
        how.beta = ascrun::Tensor(beta);                                                                               \
        how.mean = ascrun::Tensor(mean);                                                                               \
        how.variance = ascrun::Tensor(variance);                                                                       \
        const ascrun::Workload work = ascrun::WorkOf(how.rows, sizeof(T), isReuseSource);                              \
        ascrun::CheckRules("LayerNorm", work,                                                                          \
                           {ASCRUN_DST_AND_SRC, ASCRUN_WEIGHT(gamma, true), ASCRUN_WEIGHT(beta, true),                 \
                            ASCRUN_OF_EACH_ROW(mean), ASCRUN_OF_EACH_ROW(variance)},                                   \
                           GIVEN(), site);                                                                             \
        ascrun::NormalizeRows(how, GIVEN(), site);                                                                     \
    }                                                                                                                  \
    template <typename U, typename T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM>          \
    void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean, const LocalTensor<float>& rstd,          \
                   const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,  \
                   SCRATCH() const LayerNormPara& shape, const LayerNormSeparateTiling&, ASCRUN_SITE)                  \
    {                                                                                                                  \
        ascrun::Normalization how{"LayerNorm", ascrun::Tensor(dst), ascrun::Tensor(src),                               \
                                  {shape.aLength, shape.rLength, shape.rLengthWithPadding}, epsilon, isReuseSource};   \
        how.gamma = ascrun::TensorIf(!config.isNoGamma, gamma);                                                        \
        how.beta = ascrun::TensorIf(!config.isNoBeta, beta);                                                           \
        how.mean = ascrun::TensorIf(!config.isOnlyOutput, mean);                                                       \
        (config.isOutputRstd ? how.inverseDeviation : how.variance) = ascrun::TensorIf(!config.isOnlyOutput, rstd);    \
        ASCRUN_WEIGHTS_FIT;                                                                                            \
        ascrun::Workload work = ascrun::WorkOf(how.rows, sizeof(T), isReuseSource);                                    \
        work.With(work.ONLY_OUTPUT, config.isOnlyOutput).With(work.GIVES_VARIANCE, !config.isOutputRstd);              \
        const int64_t statistics = config.isOnlyOutput ? 0 : work.rows;                                                \
        ascrun::CheckRules("LayerNorm with rstd", work,                                                                \
                           {ASCRUN_DST_AND_SRC, ASCRUN_WEIGHT(gamma, !config.isNoGamma),                               \
                            ASCRUN_WEIGHT(beta, !config.isNoBeta), ascrun::Out("mean", mean, statistics),              \
                            ascrun::Out("rstd", rstd, statistics)},                                                    \
                           GIVEN(), site);                                                                             \
        ascrun::NormalizeRows(how, GIVEN(), site);                                                                     \
    }                                                                                                                  \
    template <typename U, typename T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM>          \
    void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,          \
                   const LocalTensor<float>& variance, const LocalTensor<T>& src, const LocalTensor<U>& gamma,         \
                   const LocalTensor<U>& beta, SCRATCH() float epsilon, const NormalizePara& shape, ASCRUN_SITE)       \
    {                                                                                                                  \
        static_assert(config.reducePattern == ReducePattern::AR, "Normalize has only the pattern AR");                 \
        ascrun::Normalization how{"Normalize", ascrun::Tensor(dst), ascrun::Tensor(src),                               \
                                  {shape.aLength, shape.rLength, shape.rLengthWithPadding}, epsilon, isReuseSource};   \
        how.gamma = ascrun::TensorIf(!config.isNoGamma, gamma);                                                        \
        how.beta = ascrun::TensorIf(!config.isNoBeta, beta);                                                           \
        how.givenMean = ascrun::Tensor(mean);                                                                          \
        how.givenVariance = ascrun::Tensor(variance);                                                                  \
        how.inverseDeviation = ascrun::TensorIf(!config.isOnlyOutput, rstd);                                           \
        ASCRUN_WEIGHTS_FIT;                                                                                            \
        ascrun::Workload work = ascrun::WorkOf(how.rows, sizeof(T), isReuseSource);                                    \
        work.With(work.ONLY_OUTPUT, config.isOnlyOutput).Beside(config.aLength, sizeof(U));                            \
        ascrun::CheckRules("Normalize", work,                                                                          \
                           {ASCRUN_DST_AND_SRC, ASCRUN_WEIGHT(gamma, !config.isNoGamma),                               \
                            ASCRUN_WEIGHT(beta, !config.isNoBeta), ascrun::In("mean", mean, work.rows),                \
                            ascrun::In("variance", variance, work.rows),                                               \
                            ascrun::Out("rstd", rstd, config.isOnlyOutput ? 0 : work.rows)},                           \
                           GIVEN(), site);                                                                             \
        ascrun::NormalizeRows(how, GIVEN(), site);                                                                     \
    }                                                                                                                  \
    template <typename T, bool isBasicBlock = false>                                                                   \
    void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,                    \
                 SCRATCH() T epsilon, const RmsNormTiling& tiling, ASCRUN_SITE)                                        \
    {                                                                                                                  \
        ascrun::Normalization how{"RmsNorm", ascrun::Tensor(dst), ascrun::Tensor(src), ascrun::RowsOf(tiling),         \
                                  epsilon};                                                                            \
        how.centres = false;                                                                                           \
        how.gamma = ascrun::Tensor(gamma);                                                                             \
        ascrun::Workload work = ascrun::WorkOf(how.rows, sizeof(T), false);                                            \
        work.With(work.BASIC_BLOCK, isBasicBlock);                                                                     \
        ascrun::CheckRules("RmsNorm", work, {ASCRUN_DST_AND_SRC, ASCRUN_WEIGHT(gamma, true)}, GIVEN(), site);          \
        ascrun::NormalizeRows(how, GIVEN(), site);                                                                     \
    }                                                                                                                  \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false>                                       \
    void DeepNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,               \
                  const LocalTensor<T>& src, const LocalTensor<T>& residual, const LocalTensor<T>& beta,               \
                  const LocalTensor<T>& gamma, SCRATCH() T alpha, T epsilon,                                           \
                  const DeepNormTiling& tiling, ASCRUN_SITE)                                                           \
    {                                                                                                                  \
        ascrun::Normalization how{"DeepNorm", ascrun::Tensor(dst), ascrun::Tensor(src), ascrun::RowsOf(tiling),        \
                                  epsilon, isReuseSource};                                                             \
        how.alpha = alpha;                                                                                             \
        how.residual = ascrun::Tensor(residual);                                                                       \
        how.gamma = ascrun::Tensor(gamma);                                                                             \
        how.beta = ascrun::Tensor(beta);                                                                               \
        how.mean = ascrun::Tensor(mean);                                                                               \
        how.variance = ascrun::Tensor(variance);                                                                       \
        ascrun::Workload work = ascrun::WorkOf(how.rows, sizeof(T), isReuseSource);                                    \
        work.With(work.BASIC_BLOCK, isBasicBlock);                                                                     \
        ascrun::CheckRules("DeepNorm", work,                                                                           \
                           {ASCRUN_DST_AND_SRC, ASCRUN_WEIGHT(gamma, true), ASCRUN_WEIGHT(beta, true),                 \
                            ascrun::In("gx", residual, work.Count()), ASCRUN_OF_EACH_ROW(mean),                        \
                            ASCRUN_OF_EACH_ROW(variance)},                                                             \
                           GIVEN(), site);                                                                             \
        ascrun::NormalizeRows(how, GIVEN(), site);                                                                     \
    }                                                                                                                  \
    template <typename T, bool isReuseSource = false>                                                                  \
    void LayerNormGrad(const LocalTensor<T>& pdX, const LocalTensor<T>& normalized, const LocalTensor<T>& dy,          \
                       const LocalTensor<T>& x, const LocalTensor<T>& variance, const LocalTensor<T>& mean,            \
                       const LocalTensor<T>& gamma, SCRATCH() T epsilon,                                               \
                       const LayerNormGradTiling& tiling, ASCRUN_SITE)                                                 \
    {                                                                                                                  \
        const ascrun::Workload work = ascrun::WorkOf(ascrun::RowsOf(tiling), sizeof(T), isReuseSource);                \
        ascrun::CheckRules("LayerNormGrad", work,                                                                      \
                           {ascrun::Out("pdX", pdX, work.Count()), ascrun::In("x", x, work.Count()),                   \
                            ASCRUN_WEIGHT(gamma, true), ascrun::Out("resForGamma", normalized, work.Count()),          \
                            ascrun::In("dy", dy, work.Count()), ascrun::In("variance", variance, work.rows),           \
                            ascrun::In("mean", mean, work.rows)},                                                      \
                           GIVEN(), site);                                                                             \
        ascrun::LayerNormGradient(ascrun::Tensor(pdX), ascrun::Tensor(normalized), ascrun::Tensor(dy),                 \
                                  ascrun::Tensor(x), ascrun::Tensor(variance), ascrun::Tensor(mean),                   \
                                  ascrun::Tensor(gamma), epsilon, ascrun::RowsOf(tiling), GIVEN(), site);              \
    }                                                                                                                  \
    template <typename T, bool isReuseSource = false>                                                                  \
    void LayerNormGradBeta(const LocalTensor<T>& pdGamma, const LocalTensor<T>& pdBeta,                                \
                           const LocalTensor<T>& normalized, const LocalTensor<T>& dy,                                 \
                           SCRATCH() const LayerNormGradBetaTiling& tiling, ASCRUN_SITE)                               \
    {                                                                                                                  \
        const ascrun::Workload work = ascrun::WorkOf(ascrun::RowsOf(tiling), sizeof(T), isReuseSource);                \
        ascrun::CheckRules("LayerNormGradBeta", work,                                                                  \
                           {ascrun::Out("pdGamma", pdGamma, work.usedColumns), ascrun::In("dy", dy, work.Count()),     \
                            ascrun::Out("pdBeta", pdBeta, work.usedColumns),                                           \
                            ascrun::In("resForGamma", normalized, work.Count())},                                      \
                           GIVEN(), site);                                                                             \
        ascrun::LayerNormWeightGradients(ascrun::Tensor(pdGamma), ascrun::Tensor(pdBeta), ascrun::Tensor(normalized),  \
                                         ascrun::Tensor(dy), ascrun::RowsOf(tiling), GIVEN(), site);                   \
    }

namespace AscendC {
ASCRUN_BOTH_FORMS(ASCRUN_NORMALIZATIONS, )
} // namespace AscendC

#undef ASCRUN_NORMALIZATIONS
#undef ASCRUN_WEIGHTS_FIT
#undef ASCRUN_OF_EACH_ROW
#undef ASCRUN_WEIGHT
#undef ASCRUN_DST_AND_SRC
