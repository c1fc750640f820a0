// The high-level math and activation functions of each element: the rows of ascrun/functions.h.
#pragma once

#include "ascrun/functions.h"

#define ASCRUN_MAP(name, count, scratch, ...) \
    ascrun::MapElements(ascrun::Function::name, ascrun::Tensor(dst), {__VA_ARGS__}, count, scratch, site)
#define ASCRUN_COUNT_OR_ALL(tensor) (count == ascrun::WHOLE ? tensor.GetSize() : count)

#define ASCRUN_FORM_ONE(name, SCRATCH, GIVEN)                                                                         \
    template <typename T, bool isReuseSource = false, const auto& config = ascrun::ANY_ALGORITHM>                     \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() uint32_t count = ascrun::WHOLE,         \
              ASCRUN_SITE)                                                                                            \
    {                                                                                                                 \
        ASCRUN_MAP(name, ASCRUN_COUNT_OR_ALL(src), GIVEN(), ascrun::Tensor(src));                                     \
    }

#define ASCRUN_FORM_GELU(name, SCRATCH, GIVEN)                                                                        \
    template <typename T, bool highPrecision = false, bool highPerformance = false>                                   \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() uint32_t count, ASCRUN_SITE)            \
    {                                                                                                                 \
        ASCRUN_MAP(name, count, GIVEN(), ascrun::Tensor(src));                                                        \
    }

#define ASCRUN_FORM_TWO(name, SCRATCH, GIVEN)                                                                         \
    template <typename T, bool isReuseSource = false, const auto& config = ascrun::ANY_ALGORITHM, typename A,         \
              typename B>                                                                                             \
    void name(const LocalTensor<T>& dst, const A& src0, const B& src1, SCRATCH() uint32_t count = ascrun::WHOLE,      \
              ASCRUN_SITE)                                                                                            \
    {                                                                                                                 \
        ASCRUN_MAP(name, ASCRUN_COUNT_OR_ALL(ascrun::FirstTensor(src0, src1)), GIVEN(),                               \
                   ascrun::Source<T>(src0, site), ascrun::Source<T>(src1, site));                                     \
    }

#define ASCRUN_FORM_BOUND(name, SCRATCH, GIVEN)                                                                       \
    template <typename T, bool isReuseSource = false>                                                                 \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() ascrun::Exactly<T> bound,               \
              uint32_t count, ASCRUN_SITE)                                                                            \
    {                                                                                                                 \
        ASCRUN_MAP(name, count, GIVEN(), ascrun::Tensor(src), ascrun::Scalar(bound));                                 \
    }

#define ASCRUN_FORM_TEST(name, SCRATCH, GIVEN)                                                                        \
    template <const auto& config = ascrun::ANY_ALGORITHM, typename T, typename U>                                     \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, SCRATCH() uint32_t count, ASCRUN_SITE)            \
    {                                                                                                                 \
        ASCRUN_MAP(name, count, GIVEN(), ascrun::Tensor(src));                                                        \
    }

#define ASCRUN_FORM_LOGIC(name, SCRATCH, GIVEN)                                                                       \
    template <const auto& config = ascrun::ANY_ALGORITHM, typename T, typename U>                                     \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,                      \
              SCRATCH() uint32_t count, ASCRUN_SITE)                                                                  \
    {                                                                                                                 \
        ASCRUN_MAP(name, count, GIVEN(), ascrun::Tensor(src0), ascrun::Tensor(src1));                                 \
    }

#define ASCRUN_FORM_OWN(name, SCRATCH, GIVEN)

#define ASCRUN_FORM_OTHERS(unused, SCRATCH, GIVEN)                                                                    \
    template <typename T, uint8_t taylorTerms, bool isReuseSource = false>                                            \
    void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() uint32_t count, ASCRUN_SITE)             \
    {                                                                                                                 \
        ASCRUN_MAP(Exp, count, GIVEN(), ascrun::Tensor(src));                                                         \
    }                                                                                                                 \
    template <typename T, bool isReuseSource = false>                                                                 \
    void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, float beta,        \
                SCRATCH() uint32_t count = ascrun::WHOLE, ASCRUN_SITE)                                                \
    {                                                                                                                 \
        ASCRUN_MAP(SwiGLU, ASCRUN_COUNT_OR_ALL(src0), GIVEN(), ascrun::Tensor(src0), ascrun::Tensor(src1),            \
                   ascrun::Scalar(beta));                                                                             \
    }                                                                                                                 \
    template <const auto& config = ascrun::ANY_ALGORITHM, typename T>                                                 \
    void Fma(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,                       \
             const LocalTensor<T>& src2, SCRATCH() uint32_t count, ASCRUN_SITE)                                       \
    {                                                                                                                 \
        ASCRUN_MAP(Fma, count, GIVEN(), ascrun::Tensor(src0), ascrun::Tensor(src1), ascrun::Tensor(src2));            \
    }

namespace ascrun {

template <typename A, typename B>
const auto& FirstTensor(const A& a, const B& b)
{
    if constexpr (IS_TENSOR<A>) {
        return a;
    } else {
        return b;
    }
}

} // namespace ascrun

namespace AscendC {

enum class PowerAlgo { INTRINSIC, DOUBLE_FLOAT_TECH };
enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
enum class ErfAlgo { PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION };
enum class TanhAlgo { INTRINSIC, SUBSECTION_COMPENSATION };
enum class SinAlgo { POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION };
using CosAlgo = SinAlgo;

constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;

struct PowerConfig { PowerAlgo algo = {}; };
struct FmodConfig { FmodAlgo algo = {}; uint32_t iterationNum = FMOD_ITERATION_NUM_MAX; };
struct ErfConfig { ErfAlgo algo = {}; };
struct TanhConfig { TanhAlgo algo = {}; };
struct SinConfig { SinAlgo algo = {}; };
using CosConfig = SinConfig;

#define ASCRUN_API_OF_ROW(form, name, ...) ASCRUN_BOTH_FORMS(ASCRUN_FORM_##form, name)
ASCRUN_FUNCTIONS(ASCRUN_API_OF_ROW)
ASCRUN_BOTH_FORMS(ASCRUN_FORM_OTHERS, )

template <typename T, typename U>
void IsFinite(const LocalTensor<U>& dst, const LocalTensor<T>& src, uint32_t count, ASCRUN_SITE)
{
    ASCRUN_MAP(IsFinite, count, {}, ascrun::Tensor(src));
}

template <typename T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, ascrun::Exactly<T> beta, ASCRUN_SITE)
{
    ASCRUN_MAP(Swish, count, {}, ascrun::Tensor(src), ascrun::Scalar(beta));
}

template <typename T, typename U, bool isReuseSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascrun::Exactly<U> scalar,
          const LocalTensor<uint8_t>& scratch, uint32_t count, ASCRUN_SITE)
{
    ASCRUN_MAP(Axpy, count, scratch, ascrun::Tensor(src), ascrun::Scalar(scalar), ascrun::Tensor(dst));
}

template <const auto& config = ascrun::ANY_ALGORITHM, typename T, typename Low, typename High>
void Clamp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Low& low, const High& high, uint32_t count,
           ASCRUN_SITE)
{
    ASCRUN_MAP(Clamp, count, {}, ascrun::Tensor(src), ascrun::Source<T>(low, site), ascrun::Source<T>(high, site));
}

template <typename T, typename A, typename B, typename Condition>
void Where(const LocalTensor<T>& dst, const A& src0, const B& src1, const LocalTensor<Condition>& condition,
           uint32_t count, ASCRUN_SITE)
{
    ASCRUN_MAP(Where, count, {}, ascrun::Source<T>(src0, site), ascrun::Source<T>(src1, site),
               ascrun::Tensor(condition));
}

} // namespace AscendC

#undef ASCRUN_API_OF_ROW
#undef ASCRUN_FORM_OTHERS
#undef ASCRUN_FORM_OWN
#undef ASCRUN_FORM_LOGIC
#undef ASCRUN_FORM_TEST
#undef ASCRUN_FORM_BOUND
#undef ASCRUN_FORM_TWO
#undef ASCRUN_FORM_GELU
#undef ASCRUN_FORM_ONE
#undef ASCRUN_COUNT_OR_ALL
#undef ASCRUN_MAP
