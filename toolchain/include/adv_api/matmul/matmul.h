// The high-level Matmul, for ND matrices in global memory. C = A * B + bias, in tiles of baseM x baseN.
#pragma once

#include "ascrun/high_level.h"
#include "basic_api/kernel_basic_intf.h"

enum class CubeFormat { ND };
enum class LayoutMode { NONE };

// These choose how the chip loads the matrices, which has no effect on results.
struct MatmulConfig {
    bool intrinsicsCheck = false;
    uint32_t doMTE2Preload = 0;
    bool enUnitFlag = false;
    bool enableKdimReorderLoad = false;
    bool enableMixDualMaster = false;
};

constexpr MatmulConfig GetNormalConfig(bool intrinsicsCheck = false) { return {intrinsicsCheck}; }

constexpr MatmulConfig GetMDLConfig(bool intrinsicsCheck = false, bool = false, uint32_t preload = 0, bool = false,
                                    bool = false, bool = false, bool unitFlag = false, bool = true, bool = true,
                                    bool = false, bool dualMaster = false, bool reorders = false)
{
    return {intrinsicsCheck, preload, unitFlag, reorders, dualMaster};
}

inline constexpr MatmulConfig CFG_NORM = {};
inline constexpr MatmulConfig CFG_MDL = {};

namespace ascrun {

class Product {
public:
    struct Matrix {
        Type type;
        Global place = {};
        bool isTransposed = false;
    };

    Product(Type aType, Type bType, Type cType, Type biasType, bool isCubeOnly)
        : a{aType}, b{bType}, bias{biasType}, cType_(cType), isCubeOnly_(isCubeOnly) {}

    void Init(const TCubeTiling* given);
    void Restart() { tile_ = -1; }

    // Moves on to the next tile. After the last it gives false, and starts again.
    bool Advance(Site site);

    // One of `global` and `local` is null.
    void WriteTile(const Global* global, const Local* local, uint8_t atomic, bool isSequential, Site site) const;
    void WriteAll(const Global* global, const Local* local, uint8_t atomic, Site site) const;

    Matrix a, b, bias;
    bool hasBias = false;
    TCubeTiling tiling;
    // The length of a row of C, if it is not N.
    int32_t cRowLength = 0;

private:
    struct Part {
        int64_t row;
        int64_t column;
        int64_t rows;
        int64_t columns;
    };

    void Check(const char* name, Site site) const;
    int64_t TilesDown() const;
    int64_t TilesAcross() const;
    int64_t RowLength() const { return cRowLength != 0 ? cRowLength : tiling.N; }
    void Write(const char* name, const Part& part, const Global* global, const Local* local, int64_t first,
               int64_t stride, uint8_t atomic, Site site) const;

    Type cType_;
    bool isCubeOnly_;
    int64_t tile_ = -1;
};

// Faults if CANN would refuse the types, the tiling or the workspace of an object that is about to compute.
void CheckProduct(const char* name, const Product& product, Type cType, bool isCInGm, const Temporary& workspace,
                  Site site);
void CheckLocalWorkspace(Site site);

template <typename>
inline constexpr bool NEVER = false;
template <typename T>
inline constexpr bool IS_NUMBER = std::is_arithmetic_v<T> || IS_SMALL_FLOAT<T>;

// On dav-2002 and dav-3002 one core has both units, so no call is a message to another.
#if __NPU_ARCH__ == 2002 || __NPU_ARCH__ == 3002
#define ASCRUN_CORE_IS_FUSED true
#else
#define ASCRUN_CORE_IS_FUSED false
#endif

// The arguments of REGIST_MATMUL_OBJ: objects, each with or without a pointer to its tiling.
inline void RegisterMatmuls() {}

template <typename Object, typename... Rest>
void RegisterMatmuls(Object& object, Rest&&... rest)
{
    static_assert((std::is_class_v<std::remove_reference_t<Rest>> + ... + 1) <= 4, "a kernel has at most 4 Matmuls");
    if constexpr (sizeof...(Rest) != 0) {
        [&](auto&& next, auto&&... later) {
            if constexpr (std::is_convertible_v<decltype(next), const TCubeTiling*>) {
                object.Init(next);
                RegisterMatmuls(later...);
            } else {
                RegisterMatmuls(next, later...);
            }
        }(rest...);
    }
}

} // namespace ascrun

// With ASCENDC_CUBE_ONLY the cube core runs the object's calls. Without it they come from each vector core, and the
// cube core only serves them, so it leaves the kernel here.
#if ASCRUN_CORE_IS_FUSED
#define ASCRUN_IS_CUBE_ONLY true
#define ASCRUN_ENTER_MATMUL() static_cast<void>(0)
#elif defined(ASCENDC_CUBE_ONLY)
#define ASCRUN_IS_CUBE_ONLY true
#define ASCRUN_ENTER_MATMUL() ::ascrun::DeclareCores(1, 0, true)
#else
#define ASCRUN_IS_CUBE_ONLY false
#define ASCRUN_ENTER_MATMUL()             \
    ::ascrun::DeclareCores(1, 2, true);   \
    if ASCEND_IS_AIC return
#endif

#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
    static_cast<void>(pipe);                    \
    ASCRUN_ENTER_MATMUL();                      \
    ::ascrun::RegisterMatmuls(__VA_ARGS__)
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ

namespace AscendC {

using ::CubeFormat;
using ::LayoutMode;

template <TPosition position, CubeFormat matrixFormat, typename Element, bool mayTranspose = false,
          LayoutMode = LayoutMode::NONE, bool /*sharesL1*/ = false>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = position;
    static constexpr CubeFormat format = matrixFormat;
    static constexpr bool isTrans = mayTranspose;
};

template <typename A, typename B, typename C, typename Bias = C, const auto& config = CFG_NORM,
          bool isCubeOnly = ASCRUN_IS_CUBE_ONLY>
class Matmul {
    static_assert(A::pos == TPosition::GM && B::pos == TPosition::GM && Bias::pos == TPosition::GM,
                  ASCRUN_NEEDS_REAL_CANN("Matmul of matrices that are not in GM"));
    static_assert(C::pos == TPosition::GM || ascrun::IsInUb(C::pos), ASCRUN_ONLY_UB);
    static_assert(!config.enableMixDualMaster, ASCRUN_NEEDS_REAL_CANN("enableMixDualMaster"));
    using Result = typename C::T;

public:
    void Init(const TCubeTiling* tiling, TPipe* = nullptr) { product_.Init(tiling); }
    void SetSubBlockIdx(uint8_t) {}

    void SetTensorA(const GlobalTensor<typename A::T>& a, bool isTransposed = false, ASCRUN_SITE)
    {
        Use<A>(product_.a, a.Place(), isTransposed, site);
    }

    void SetTensorB(const GlobalTensor<typename B::T>& b, bool isTransposed = false, ASCRUN_SITE)
    {
        Use<B>(product_.b, b.Place(), isTransposed, site);
    }

    void SetBias(const GlobalTensor<typename Bias::T>& bias)
    {
        product_.bias.place = bias.Place();
        product_.hasBias = true;
    }

#define ASCRUN_ONLY_FROM_GM(name)                                                                                      \
    template <typename Given, typename = std::enable_if_t<ascrun::IS_TENSOR<Given> || ascrun::IS_NUMBER<Given>>>       \
    void name(const Given&, bool = false)                                                                              \
    {                                                                                                                  \
        static_assert(ascrun::NEVER<Given>, ASCRUN_NEEDS_REAL_CANN(#name " of a LocalTensor or a number"));            \
    }
    ASCRUN_ONLY_FROM_GM(SetTensorA)
    ASCRUN_ONLY_FROM_GM(SetTensorB)
    ASCRUN_ONLY_FROM_GM(SetBias)
#undef ASCRUN_ONLY_FROM_GM

    void DisableBias() { product_.hasBias = false; }
    void ClearBias() { DisableBias(); }

    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    void SetOrgShape(int m, int n, int ka, int kb, int cRowLength = 0)
    {
        TCubeTiling& tiling = product_.tiling;
        std::tie(tiling.M, tiling.N, tiling.Ka, tiling.Kb, product_.cRowLength) = std::tie(m, n, ka, kb, cRowLength);
    }

    void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    void SetTail(int m = -1, int n = -1, int k = -1)
    {
        TCubeTiling& tiling = product_.tiling;
        tiling.singleCoreM = m == -1 ? tiling.singleCoreM : m;
        tiling.singleCoreN = n == -1 ? tiling.singleCoreN : n;
        tiling.singleCoreK = k == -1 ? tiling.singleCoreK : k;
    }

    // Without `sync` this only starts the work, and each GetTensorC takes the next tile.
    template <bool sync = true>
    bool Iterate(bool addsToLast = false, ASCRUN_SITE)
    {
        if (addsToLast) {
            ascrun::Unsupported("Iterate with enPartialSum");
        }
        Check("Iterate", site);
        if (!sync && !isCubeOnly) {
            product_.Restart();
            return true;
        }
        return product_.Advance(site);
    }

    template <bool sync = true, typename T>
    bool Iterate(bool, const LocalTensor<T>&)
    {
        static_assert(ascrun::NEVER<T>, ASCRUN_NEEDS_REAL_CANN("Iterate into a tensor in L0"));
        return false;
    }

    template <bool sync = true>
    void GetTensorC(const GlobalTensor<Result>& c, uint8_t atomic = 0, bool isSequential = false, ASCRUN_SITE)
    {
        NextIfAsynchronous<sync>(site);
        product_.WriteTile(&c.Place(), nullptr, atomic, isSequential, site);
    }

    template <bool sync = true>
    void GetTensorC(const LocalTensor<Result>& c, uint8_t atomic = 0, bool isSequential = false, ASCRUN_SITE)
    {
        NextIfAsynchronous<sync>(site);
        product_.WriteTile(nullptr, &c.Place(), atomic, isSequential || !sync, site);
    }

    template <bool sync = true>
    void IterateAll(const GlobalTensor<Result>& c, uint8_t atomic = 0, bool isSequential = false,
                    bool /*waitIterateAll*/ = false, bool sendsNothing = false, ASCRUN_SITE)
    {
        if (isSequential || sendsNothing) {
            ascrun::Unsupported("IterateAll with enSequentialWrite or fakeMsg");
        }
        Check("IterateAll", site);
        product_.WriteAll(&c.Place(), nullptr, atomic, site);
    }

    template <bool sync = true>
    void IterateAll(const LocalTensor<Result>& c, uint8_t atomic = 0, ASCRUN_SITE)
    {
        Check("IterateAll", site);
        product_.WriteAll(nullptr, &c.Place(), atomic, site);
    }

    void SetLocalWorkspace(const LocalTensor<uint8_t>& workspace, ASCRUN_SITE)
    {
        ascrun::CheckLocalWorkspace(site);
        workspace_ = workspace;
    }

    // Every call has finished when it returns, and needs no space to wait in.
    void WaitIterateAll() {}
    template <typename T>
    void SetWorkspace(const GlobalTensor<T>&) {}
    template <typename T>
    void SetWorkspace(const T*, int) {}

    void End() { product_.Restart(); }

private:
    template <typename Kind>
    void Use(ascrun::Product::Matrix& matrix, const ascrun::Global& place, bool isTransposed, ascrun::Site site)
    {
        if (isTransposed && !Kind::isTrans) {
            ascrun::Fault(site, "Matmul: a transposed matrix needs ISTRANS = true in its MatmulType");
        }
        matrix.place = place;
        matrix.isTransposed = isTransposed;
        product_.Restart();
    }

    void Check(const char* name, ascrun::Site site) const
    {
        ascrun::CheckProduct(name, product_, ascrun::TypeOf<Result>(), C::pos == TPosition::GM, workspace_, site);
    }

    template <bool sync>
    void NextIfAsynchronous(ascrun::Site site)
    {
        if (!sync && !isCubeOnly) {
            product_.Advance(site);
        }
    }

    ascrun::Product product_{ascrun::TypeOf<typename A::T>(), ascrun::TypeOf<typename B::T>(), ascrun::TypeOf<Result>(),
                             ascrun::TypeOf<typename Bias::T>(), isCubeOnly};
    ascrun::Temporary workspace_;
};

// The object as the cube unit's own core uses it, without REGIST_MATMUL_OBJ.
template <typename A, typename B, typename C, typename Bias = C, const auto& config = CFG_NORM>
using MatmulImpl = Matmul<A, B, C, Bias, config, true>;

template <typename T>
constexpr T Ceil(T value, T divisor) { return (value + divisor - 1) / divisor; }
template <typename T>
constexpr T CeilAlign(T value, T unit) { return Ceil(value, unit) * unit; }

} // namespace AscendC

namespace matmul = AscendC;
