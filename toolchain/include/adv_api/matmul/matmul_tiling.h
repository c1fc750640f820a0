// The tiling of Matmul. It is valid, but not the one that CANN would choose. Host code may be C++11.
#pragma once

// CANN's header pulls these in, and host code relies on it.
#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "kernel_tiling/kernel_tiling.h"
#include "tiling/tiling_functions.h"

namespace matmul_tiling {

enum class TPosition : int32_t { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC };
enum class CubeFormat : int32_t { ND };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class DataType : int32_t { DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_BF16 = 27, DT_BFLOAT16 = 33 };

// The setters and GetTiling give 0, or -1 for a failure.
class MatmulApiTiling {
public:
    MatmulApiTiling() {}
    explicit MatmulApiTiling(const platform_ascendc::PlatformAscendC&) {}

    // The kernel's MatmulType says the same, and only that affects results.
    int32_t SetAType(TPosition, CubeFormat, DataType type, bool = false)
    {
        elementBytes_ = type == DataType::DT_FLOAT ? 4 : type == DataType::DT_INT8 ? 1 : 2;
        return 0;
    }
    int32_t SetBType(TPosition, CubeFormat, DataType, bool = false) { return 0; }
    int32_t SetCType(TPosition, CubeFormat, DataType) { return 0; }
    int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
    int32_t SetBufferSpace(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1) { return 0; }
    int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }

    int32_t SetShape(int32_t m, int32_t n, int32_t k) { return Set(shape_, m, n, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb)
    {
        wholeKb_ = kb;
        return Set(whole_, m, n, ka);
    }

    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1)
    {
        return (m != -1 && (m <= 0 || m % 16 != 0)) || (n != -1 && (n <= 0 || n % 16 != 0)) ? -1 : Set(base_, m, n, k);
    }

    int32_t SetBias(bool hasBias = false) { return EnableBias(hasBias); }
    int32_t EnableBias(bool hasBias = false)
    {
        hasBias_ = hasBias;
        return 0;
    }

    int32_t SetTraverse(MatrixTraverse order)
    {
        order_ = order;
        return 0;
    }

    template <typename Tiling>
    int64_t GetTiling(Tiling& target)
    {
        return Choose() && FitsTheCube() && ascrun::StoreTiling(target, chosen_) ? 0 : -1;
    }

    int32_t GetBaseM() const { return chosen_.baseM; }
    int32_t GetBaseN() const { return chosen_.baseN; }
    int32_t GetBaseK() const { return chosen_.baseK; }

protected:
    // -1 leaves a length open.
    struct Lengths {
        int32_t m = -1;
        int32_t n = -1;
        int32_t k = -1;
    };

    static int32_t Set(Lengths& lengths, int32_t m, int32_t n, int32_t k)
    {
        lengths.m = m;
        lengths.n = n;
        lengths.k = k;
        return 0;
    }

    bool Choose();
    bool FitsTheCube() const;

    Lengths whole_, shape_, single_, base_;
    int32_t wholeKb_ = -1;
    int32_t cores_ = 1;
    bool hasBias_ = false;
    MatrixTraverse order_ = MatrixTraverse::NOSET;
    AscendC::tiling::TCubeTiling chosen_;
    // Deployed packages call Choose on an object that ends before this member.
    int32_t elementBytes_ = 2;
};

class MultiCoreMatmulTiling : public MatmulApiTiling {
public:
    MultiCoreMatmulTiling() {}
    explicit MultiCoreMatmulTiling(const platform_ascendc::PlatformAscendC& chip) { cores_ = chip.GetCoreNum(); }

    int32_t SetDim(int32_t cores)
    {
        cores_ = cores;
        return 0;
    }

    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return Set(single_, m, n, k); }

    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const
    {
        m = chosen_.singleCoreM;
        n = chosen_.singleCoreN;
        k = chosen_.singleCoreK;
        return 0;
    }

    int32_t GetCoreNum(int32_t& cores, int32_t& down, int32_t& across) const
    {
        cores = chosen_.usedCoreNum;
        down = cores == 0 ? 0 : ((shape_.m > 0 ? shape_.m : whole_.m) - 1) / chosen_.singleCoreM + 1;
        across = cores == 0 ? 0 : cores / down;
        return 0;
    }
};

} // namespace matmul_tiling
