// Matmul, and the choice of its tiling.
#include "adv_api/matmul/matmul.h"

#include "adv_api/matmul/matmul_tiling.h"
#include "numbers.h"
#include "pipe_order.h"

namespace ascrun {
namespace {

int64_t PiecesOf(int64_t length, int64_t piece) { return (length + piece - 1) / piece; }

// A rectangle of a matrix, which may lie in memory transposed.
struct Slab {
    const Product::Matrix& matrix;
    int64_t firstRow, rows, firstColumn, columns, rowLength;

    Access ToRead(const char* role) const
    {
        const bool flips = matrix.isTransposed;
        const int64_t size = SizeOf(matrix.type);
        Ranges ranges;
        for (int64_t line = 0; line < (flips ? columns : rows); ++line) {
            const int64_t start =
                (line + (flips ? firstColumn : firstRow)) * rowLength + (flips ? firstRow : firstColumn);
            Append(ranges, start * size, (flips ? rows : columns) * size);
        }
        return {role, matrix.place, false, ranges, SizeOf(matrix.type), false};
    }

    template <typename Sum>
    std::vector<Sum> Values() const
    {
        std::vector<Sum> values(rows * columns);
        std::vector<double> run;
        int64_t index = 0;
        for (const Range& range : ToRead("").ranges) {
            run.resize((range.end - range.begin) / SizeOf(matrix.type));
            Load(matrix.type, reinterpret_cast<const void*>(matrix.place.address + range.begin), run.size(),
                 run.data());
            for (const double value : run) {
                values[matrix.isTransposed ? index % rows * columns + index / rows : index] = static_cast<Sum>(value);
                ++index;
            }
        }
        return values;
    }
};

// The runtime is built with little optimisation, so that it builds quickly. This loop is worth more.
template <typename Sum>
#if defined(__GNUC__) && !defined(__clang__)
__attribute__((optimize("O3", "fp-contract=off")))
#endif
void AddScaled(Sum* __restrict sums, const Sum* __restrict row, Sum factor, int64_t count)
{
    for (int64_t index = 0; index < count; ++index) {
        sums[index] += factor * row[index];
    }
}

// Sums are float, as in the cube unit, or integers.
template <typename Sum>
std::vector<long double> Multiply(const Slab& a, const Slab& b, const Slab* bias)
{
    const std::vector<Sum> left = a.Values<Sum>();
    const std::vector<Sum> right = b.Values<Sum>();
    const std::vector<Sum> start = bias != nullptr ? bias->Values<Sum>() : std::vector<Sum>(b.columns);
    std::vector<long double> result;
    for (int64_t row = 0; row < a.rows; ++row) {
        std::vector<Sum> sums = start;
        for (int64_t inner = 0; inner < a.columns; ++inner) {
            AddScaled(sums.data(), &right[inner * b.columns], left[row * a.columns + inner], b.columns);
        }
        result.insert(result.end(), sums.begin(), sums.end());
    }
    return result;
}

} // namespace

void Product::Init(const TCubeTiling* given)
{
    tiling = given != nullptr ? *given : TCubeTiling();
    Restart();
}

void Product::Check(const char* name, Site site) const
{
    using namespace types;
    const Core& core = RequireCore(name, site);
    if (core.chip.arch != 2002 && core.chip.arch != 3002 && core.isCube != isCubeOnly_) {
        if (!isCubeOnly_) {
            Unsupported("Matmul on a cube core without ASCENDC_CUBE_ONLY");
        }
        Fault(site, "%s: MatmulImpl, and Matmul with ASCENDC_CUBE_ONLY, run on cube cores; this is a vector core",
              name);
    }
    if (std::min({tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK, tiling.baseM, tiling.baseN}) <= 0) {
        Fault(site, "%s: the shape of this core is %d x %d x %d in tiles of %d x %d; each must be positive", name,
              tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK, tiling.baseM, tiling.baseN);
    }
    if (hasBias && tiling.isBias == 0) {
        Fault(site, "%s: SetBias needs a tiling that was made with EnableBias(true)", name);
    }
    const bool isExact = a.type == Type::I8 && cType_ == Type::I32;
    const bool isReal = (Of(a.type) & (REALS | BF16)) != 0 && (Of(cType_) & (REALS | BF16)) != 0;
    if (a.type != b.type || !(isExact || isReal)) {
        Unsupported(Format("Matmul of %s and %s into %s", NameOf(a.type), NameOf(b.type), NameOf(cType_)).c_str());
    }
}

int64_t Product::TilesDown() const { return PiecesOf(tiling.singleCoreM, tiling.baseM); }
int64_t Product::TilesAcross() const { return PiecesOf(tiling.singleCoreN, tiling.baseN); }

bool Product::Advance(Site site)
{
    Check("Iterate", site);
    tile_ = tile_ + 1 < TilesDown() * TilesAcross() ? tile_ + 1 : -1;
    return tile_ >= 0;
}

void Product::WriteTile(const Global* global, const Local* local, uint8_t atomic, bool isSequential, Site site) const
{
    Check("GetTensorC", site);
    if (tile_ < 0) {
        Fault(site, "GetTensorC: there is no tile to get; Iterate was not called, or has passed the last");
    }
    const bool downFirst = tiling.iterateOrder != 1;
    const int64_t row = (downFirst ? tile_ % TilesDown() : tile_ / TilesAcross()) * tiling.baseM;
    const int64_t column = (downFirst ? tile_ / TilesDown() : tile_ % TilesAcross()) * tiling.baseN;
    const Part part{row, column, std::min<int64_t>(tiling.baseM, tiling.singleCoreM - row),
                    std::min<int64_t>(tiling.baseN, tiling.singleCoreN - column)};
    Write("GetTensorC", part, global, local, isSequential ? 0 : row * RowLength() + column,
          isSequential ? part.columns : RowLength(), atomic, site);
}

void Product::WriteAll(const Global* global, const Local* local, uint8_t atomic, Site site) const
{
    Check("IterateAll", site);
    Write("IterateAll", {0, 0, tiling.singleCoreM, tiling.singleCoreN}, global, local, 0, RowLength(), atomic, site);
}

void Product::Write(const char* name, const Part& part, const Global* global, const Local* local, int64_t first,
                    int64_t stride, uint8_t atomic, Site site) const
{
    const int64_t size = SizeOf(cType_);
    if (local != nullptr && (atomic != 0 || stride * size % BLOCK_BYTES != 0 ||
                             (stride != part.columns && stride != tiling.singleCoreN))) {
        Unsupported("Matmul into the UB with atomics, or with rows that are misaligned or apart");
    }
    if (atomic > static_cast<uint8_t>(Atomic::MIN)) {
        Fault(site, "%s: enAtomic is in the range 0 to 3", name);
    }
    const Slab left{a, part.row, part.rows, 0, tiling.singleCoreK, a.isTransposed ? tiling.M : tiling.Ka};
    const Slab right{b, 0, tiling.singleCoreK, part.column, part.columns, b.isTransposed ? tiling.Kb : tiling.N};
    const Slab added{bias, 0, hasBias ? 1 : 0, part.column, part.columns, 0};
    Ranges ranges;
    for (int64_t row = 0; row < part.rows; ++row) {
        Append(ranges, (first + row * stride) * size, part.columns * size);
    }
    Access result =
        local != nullptr ? Access("C", *local, true, ranges) : Access("C", *global, true, ranges, size, false);
    result.isAtomic = atomic != 0;

    // The call is a message to another core, and an answer. That is taken to order it with every pipe of this one.
    PipeOrder* order = RunningCore()->order;
    if (order != nullptr) {
        order->Barrier(PIPE_ALL);
    }
    const Core& core = Issue(name, PIPE_M, site, {result, left.ToRead("A"), right.ToRead("B"), added.ToRead("bias")});
    if (order != nullptr) {
        order->Barrier(PIPE_ALL);
    }
    const std::vector<long double> sums =
        (IsInteger(cType_) ? Multiply<int64_t> : Multiply<float>)(left, right, hasBias ? &added : nullptr);
    std::vector<uint8_t> bytes(sums.size() * size);
    Store(cType_, sums.data(), sums.size(), bytes.data());
    uint8_t* base = local != nullptr ? core.ub + local->address : reinterpret_cast<uint8_t*>(global->address);
    const uint8_t* next = bytes.data();
    for (const Range& range : ranges) {
        StoreToGlobal(Atomic(atomic), cType_, base + range.begin, next, range.end - range.begin);
        next += range.end - range.begin;
    }
}

} // namespace ascrun

// Cores get whole tiles. An even split comes first, as simple kernels rely on one, then the least work for a core, and
// then a split along the axis whose tiles are shorter.
bool matmul_tiling::MatmulApiTiling::Choose()
{
    using ascrun::PiecesOf;
    const auto either = [](int32_t chosen, int64_t otherwise) { return chosen > 0 ? chosen : int32_t(otherwise); };
    const Lengths shape{either(shape_.m, whole_.m), either(shape_.n, whole_.n), either(shape_.k, whole_.k)};
    if (std::min({shape.m, shape.n, shape.k, cores_}) <= 0) {
        return false;
    }
    if (single_.k > 0 && single_.k < shape.k) {
        ascrun::Unsupported("a Matmul tiling that splits K");
    }
    // A side that is left open gives way to a fixed one, so that tiles of floats fit the cube unit's memory.
    const auto baseOf = [&](int32_t fixed, int32_t length, int32_t otherSide, int64_t floats) {
        const int64_t room = std::max<int64_t>(floats / std::max(otherSide, 1) / 16 * 16, 16);
        return either(fixed, std::min<int64_t>({PiecesOf(length, 16) * 16, 128, room}));
    };
    constexpr int64_t FLOATS_OF_L0A = 16384, FLOATS_OF_L0C = 32768;
    AscendC::tiling::TCubeTiling& out = chosen_ = {};
    out.M = either(whole_.m, shape.m);
    out.N = either(whole_.n, shape.n);
    out.Ka = either(whole_.k, shape.k);
    out.Kb = either(wholeKb_, shape.k);
    out.singleCoreK = shape.k;
    out.baseM = baseOf(base_.m, either(single_.m, shape.m), std::max(base_.n, 2 * base_.k), FLOATS_OF_L0C);
    out.baseN = baseOf(base_.n, either(single_.n, shape.n), std::max(out.baseM, 2 * base_.k), FLOATS_OF_L0C);
    out.baseK = baseOf(base_.k, shape.k, std::max(out.baseM, out.baseN), FLOATS_OF_L0A);
    out.depthA1 = out.depthB1 = out.stepM = out.stepN = out.stepKa = out.stepKb = out.dbL0A = out.dbL0B = out.dbL0C = 1;
    out.isBias = hasBias_;
    out.iterateOrder = order_ == MatrixTraverse::FIRSTN;

    std::optional<std::tuple<bool, int64_t, int64_t>> leastCost;
    for (int64_t down = 1; down <= std::min<int64_t>(cores_, shape.m); ++down) {
        for (int64_t across = 1; across <= std::min<int64_t>(cores_ / down, shape.n); ++across) {
            const int64_t m =
                either(single_.m, std::min<int64_t>(PiecesOf(shape.m, down * out.baseM) * out.baseM, shape.m));
            const int64_t n =
                either(single_.n, std::min<int64_t>(PiecesOf(shape.n, across * out.baseN) * out.baseN, shape.n));
            const int64_t used = PiecesOf(shape.m, m) * PiecesOf(shape.n, n);
            const bool isUneven =
                (shape.m % m != 0 && shape.m % out.baseM == 0) || (shape.n % n != 0 && shape.n % out.baseN == 0);
            const auto cost = std::make_tuple(isUneven, m * n, out.baseM <= out.baseN ? m : n);
            if (used <= cores_ && (!leastCost || cost < *leastCost)) {
                leastCost = cost;
                std::tie(out.singleCoreM, out.singleCoreN, out.usedCoreNum) = std::tie(m, n, used);
            }
        }
    }
    return leastCost.has_value();
}
