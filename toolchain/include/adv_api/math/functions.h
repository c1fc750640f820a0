// The high-level math and activation functions of each element: the rows of ascrun/functions.h.
#pragma once

#include "ascrun/functions.h"

namespace ascrun {

// Checks and computes a function of each element. `first` and the rest are tensors or numbers.
template <typename T, typename First, typename... Rest>
void Map(Function function, const char* name, uint32_t options, const Temporary& scratch, uint32_t count, Site site,
         const AscendC::LocalTensor<T>& dst, const First& first, const Rest&... rest)
{
    const Use source = In(sizeof...(Rest) == 0 ? "src" : "src0", first, 0);
    int64_t elements = count;
    if (count == WHOLE) {
        elements = IS_TENSOR<First> ? source.size : (In("", rest, 0).size + ... + 0);
    }
    Workload work(1, elements, sizeof(T));
    work.options = options;
    work.With(Workload::WITHOUT_COUNT, count == WHOLE).With(Workload::OF_INTEGERS, std::is_integral_v<T>);
    work.With(Workload::SCALAR_SOURCE, !(IS_TENSOR<First> && ... && IS_TENSOR<Rest>));
    [[maybe_unused]] int later = 0;
    CheckRules(name, work,
               {Out("dst", dst, elements), In(source.role, first, elements),
                In(later++ == 0 ? "src1" : "src2", rest, elements)...},
               scratch, site);
    MapElements(function, Tensor(dst), {TensorOrScalar(first), TensorOrScalar(rest)...}, elements, scratch, site);
}

template <typename T, typename... Given>
inline constexpr bool ARE_OF = ((std::is_same_v<Given, T> || std::is_same_v<Given, AscendC::LocalTensor<T>>) && ...);

constexpr uint32_t Reusing(bool isReuseSource) { return isReuseSource ? Workload::REUSES_SOURCE : 0U; }

} // namespace ascrun

#define ASCRUN_MAP(name, options, scratch, ...)                                                                        \
    ascrun::Map(ascrun::Function::name, #name, options, scratch, count, site, dst, __VA_ARGS__)

#define ASCRUN_OF_ONE(name, SCRATCH, GIVEN, ...)                                                                       \
    template <typename T, bool isReuseSource = false, const auto& config = ascrun::ANY_ALGORITHM>                      \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() uint32_t count __VA_ARGS__, ASCRUN_SITE) \
    {                                                                                                                  \
        ASCRUN_MAP(name, ascrun::Reusing(isReuseSource), GIVEN(), src);                                                \
    }
#define ASCRUN_OF_ALL_OR_SOME(name, SCRATCH, GIVEN) ASCRUN_OF_ONE(name, SCRATCH, GIVEN, = ascrun::WHOLE)
#define ASCRUN_OF_SOME(name, SCRATCH, GIVEN) ASCRUN_OF_ONE(name, SCRATCH, GIVEN, )

#define ASCRUN_OF_PRECISION(name, SCRATCH, GIVEN)                                                                      \
    template <typename T, bool highPrecision = false, bool highPerformance = false>                                    \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() uint32_t count, ASCRUN_SITE)             \
    {                                                                                                                  \
        ASCRUN_MAP(name, highPrecision ? ascrun::Workload::HIGH_PRECISION : 0U, GIVEN(), src);                         \
    }

#define ASCRUN_OF_TWO(name, SCRATCH, GIVEN, First, Second)                                                             \
    template <typename T, bool isReuseSource = false, const auto& config = ascrun::ANY_ALGORITHM>                      \
    void name(const LocalTensor<T>& dst, const First& src0, const Second& src1,                                        \
              SCRATCH() uint32_t count = ascrun::WHOLE, ASCRUN_SITE)                                                   \
    {                                                                                                                  \
        ASCRUN_MAP(name, 0, GIVEN(), src0, src1);                                                                      \
    }
#define ASCRUN_OF_TENSORS(name, SCRATCH, GIVEN) ASCRUN_OF_TWO(name, SCRATCH, GIVEN, LocalTensor<T>, LocalTensor<T>)

#define ASCRUN_OF_BOUND(name, SCRATCH, GIVEN)                                                                          \
    template <typename T, bool isReuseSource = false>                                                                  \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() T bound, uint32_t count, ASCRUN_SITE)    \
    {                                                                                                                  \
        ASCRUN_MAP(name, 0, GIVEN(), src, bound);                                                                      \
    }

#define ASCRUN_OF_CONFIG(name, SCRATCH, GIVEN, holds, rule)                                                            \
    template <const auto& config = ascrun::ANY_ALGORITHM, typename T, typename U>                                      \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, SCRATCH() uint32_t count, ASCRUN_SITE)             \
    {                                                                                                                  \
        static_assert(holds, #name ": " rule);                                                                         \
        ASCRUN_MAP(name, 0, GIVEN(), src);                                                                             \
    }
#define ASCRUN_IS_BOOL std::is_same_v<T, bool>
#define ASCRUN_IS_SAME std::is_same_v<T, U>
#define ASCRUN_OF_TEST(name, SCRATCH, GIVEN)                                                                           \
    ASCRUN_OF_CONFIG(name, SCRATCH, GIVEN, (ASCRUN_IS_BOOL || ASCRUN_IS_SAME), "dst is of bool, or of src's type")
#define ASCRUN_OF_LIKE(name, SCRATCH, GIVEN)                                                                           \
    ASCRUN_OF_CONFIG(name, SCRATCH, GIVEN, (ASCRUN_IS_SAME), "dst and src are of one type")

#define ASCRUN_OF_PAIR(name, holds, rule)                                                                              \
    template <const auto& config = ascrun::ANY_ALGORITHM, typename T, typename U>                                      \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, uint32_t count,       \
              ASCRUN_SITE)                                                                                             \
    {                                                                                                                  \
        static_assert(holds, #name ": " rule);                                                                         \
        ASCRUN_MAP(name, 0, {}, src0, src1);                                                                           \
    }

// The forms that a row can name: which overloads it has.
#define ASCRUN_FORM_ONE(name) ASCRUN_BOTH_FORMS(ASCRUN_OF_ALL_OR_SOME, name)
#define ASCRUN_FORM_BARE(name) ASCRUN_WITHOUT_SCRATCH(ASCRUN_OF_ALL_OR_SOME, name)
#define ASCRUN_FORM_COUNTED(name) ASCRUN_BOTH_FORMS(ASCRUN_OF_SOME, name)
#define ASCRUN_FORM_GELU(name) ASCRUN_BOTH_FORMS(ASCRUN_OF_PRECISION, name)
#define ASCRUN_FORM_TWO(name) ASCRUN_BOTH_FORMS(ASCRUN_OF_TENSORS, name)
#define ASCRUN_FORM_BOUND(name) ASCRUN_BOTH_FORMS(ASCRUN_OF_BOUND, name)
#define ASCRUN_FORM_TEST(name) ASCRUN_BOTH_FORMS(ASCRUN_OF_TEST, name)
#define ASCRUN_FORM_LOGIC(name) ASCRUN_OF_PAIR(name, (ASCRUN_IS_BOOL), "dst is of bool")
#define ASCRUN_FORM_BITS(name) ASCRUN_OF_PAIR(name, (ASCRUN_IS_SAME), "dst and the sources are of one type")
#define ASCRUN_FORM_OWN(name)

#define ASCRUN_OTHERS(unused, SCRATCH, GIVEN)                                                                          \
    ASCRUN_OF_TWO(Power, SCRATCH, GIVEN, LocalTensor<T>, T)                                                            \
    ASCRUN_OF_TWO(Power, SCRATCH, GIVEN, T, LocalTensor<T>)                                                            \
    ASCRUN_OF_LIKE(Rint, SCRATCH, GIVEN)                                                                               \
    template <typename T, uint8_t taylorTerms, bool isReuseSource = false>                                             \
    void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() uint32_t count, ASCRUN_SITE)              \
    {                                                                                                                  \
        ASCRUN_MAP(Exp, ascrun::Reusing(isReuseSource), GIVEN(), src);                                                 \
    }                                                                                                                  \
    template <typename T, bool isReuseSource = false>                                                                  \
    void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, float beta,         \
                SCRATCH() uint32_t count = ascrun::WHOLE, ASCRUN_SITE)                                                 \
    {                                                                                                                  \
        ASCRUN_MAP(SwiGLU, 0, GIVEN(), src0, src1, beta);                                                              \
    }                                                                                                                  \
    template <const auto& config = ascrun::ANY_ALGORITHM, typename T>                                                  \
    void Fma(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,                        \
             const LocalTensor<T>& src2, SCRATCH() uint32_t count, ASCRUN_SITE)                                        \
    {                                                                                                                  \
        ASCRUN_MAP(Fma, 0, GIVEN(), src0, src1, src2);                                                                 \
    }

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

#define ASCRUN_API_OF_ROW(form, name, ...) ASCRUN_FORM_##form(name)
ASCRUN_FUNCTIONS(ASCRUN_API_OF_ROW)
ASCRUN_BOTH_FORMS(ASCRUN_OTHERS, )
ASCRUN_WITHOUT_SCRATCH(ASCRUN_OF_SOME, Silu)
ASCRUN_WITHOUT_SCRATCH(ASCRUN_OF_LIKE, BitwiseNot)
ASCRUN_OF_CONFIG(LogicalNot, ASCRUN_NO_PARAMETER, ASCRUN_SCRATCH_NONE, (ASCRUN_IS_BOOL), "dst is of bool")

template <typename T, typename U>
void IsFinite(const LocalTensor<U>& dst, const LocalTensor<T>& src, uint32_t count, ASCRUN_SITE)
{
    static_assert(std::is_same_v<U, bool> || ASCRUN_IS_SAME, "IsFinite: dst is of bool, or of src's type");
    ASCRUN_MAP(IsFinite, 0, {}, src);
}

template <typename T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, const T& beta, ASCRUN_SITE)
{
    ASCRUN_MAP(Swish, 0, {}, src, beta);
}

template <typename T, typename U, bool isReuseSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, U scalar, const LocalTensor<uint8_t>& scratch,
          uint32_t count, ASCRUN_SITE)
{
    static_assert(ASCRUN_IS_SAME || std::is_same_v<T, float>, "Axpy: dst is of float, or of src's type");
    ascrun::CheckRules("Axpy", {1, count, sizeof(U)}, {ascrun::Out("dst", dst, count), ascrun::In("src", src, count)},
                       scratch, site);
    ascrun::MapElements(ascrun::Function::Axpy, ascrun::Tensor(dst),
                        {ascrun::Tensor(src), ascrun::Scalar(scalar), ascrun::Tensor(dst)}, count, scratch, site);
}

template <const auto& config = ascrun::ANY_ALGORITHM, typename T, typename Low, typename High>
void Clamp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Low& low, const High& high, uint32_t count,
           ASCRUN_SITE)
{
    static_assert(ascrun::ARE_OF<T, Low, High>, "Clamp: the bounds are of src's type");
    ASCRUN_MAP(Clamp, 0, {}, src, low, high);
}

template <typename T, typename A, typename B, typename Condition>
void Where(const LocalTensor<T>& dst, const A& src0, const B& src1, const LocalTensor<Condition>& condition,
           uint32_t count, ASCRUN_SITE)
{
    static_assert(ascrun::ARE_OF<T, A, B>, "Where: the sources are of dst's type");
    static_assert(std::is_same_v<Condition, bool>, "Where: the condition is of bool");
    ASCRUN_MAP(Where, 0, {}, src0, src1, condition);
}

} // namespace AscendC

#undef ASCRUN_API_OF_ROW
#undef ASCRUN_OTHERS
#undef ASCRUN_FORM_OWN
#undef ASCRUN_FORM_BITS
#undef ASCRUN_FORM_LOGIC
#undef ASCRUN_FORM_TEST
#undef ASCRUN_FORM_BOUND
#undef ASCRUN_FORM_TWO
#undef ASCRUN_FORM_GELU
#undef ASCRUN_FORM_COUNTED
#undef ASCRUN_FORM_BARE
#undef ASCRUN_FORM_ONE
#undef ASCRUN_OF_PAIR
#undef ASCRUN_OF_LIKE
#undef ASCRUN_OF_TEST
#undef ASCRUN_IS_SAME
#undef ASCRUN_IS_BOOL
#undef ASCRUN_OF_CONFIG
#undef ASCRUN_OF_BOUND
#undef ASCRUN_OF_TENSORS
#undef ASCRUN_OF_TWO
#undef ASCRUN_OF_PRECISION
#undef ASCRUN_OF_SOME
#undef ASCRUN_OF_ALL_OR_SOME
#undef ASCRUN_OF_ONE
#undef ASCRUN_MAP
