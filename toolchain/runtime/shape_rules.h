// What the high-level calls demand of shapes, beyond tensors that are large enough.
#pragma once

#include "ascrun/high_level.h"
#include "numbers.h"

namespace ascrun::shape {

// One call that is being checked. Its uses are in the order that the API's header gives them.
struct Call {
    const char* name;
    const Workload& work;
    const Use* uses;
    const Temporary& scratch;
    int arch;
    Site site;

    void Require(bool holds, const char* rule) const
    {
        if (!holds) {
            Fault(site, "%s: %s", name, rule);
        }
    }

    // CANN has fewer checks on dav-3510, whose calls work through registers.
    void RequireBefore3510(bool holds, const char* rule) const { Require(holds || arch == 3510, rule); }

    void RequireType(const Use& use, types::Set allowed) const
    {
        if ((types::Of(use.type) & allowed) == 0) {
            Fault(site, "%s does not support %s for %s on dav-%d", name, NameOf(use.type), use.role, arch);
        }
    }

    void RequireSameSize(const Use& one, const Use& other) const
    {
        if (arch != 3510 && one.size != other.size) {
            Fault(site, "%s: %s has %ld elements and %s has %ld, and they must be equal; see SetSize", name, one.role,
                  one.size, other.role, other.size);
        }
    }

    void RequireWholeBlocks(const Use& use) const
    {
        if (use.size * SizeOf(use.type) % BLOCK_BYTES != 0) {
            Fault(site, "%s: %s has %ld elements, which is not a multiple of 32 bytes", name, use.role, use.size);
        }
    }

    bool RowsAreBlocks(int64_t elementBytes) const { return work.columns * elementBytes % BLOCK_BYTES == 0; }
};

using Rule = void (*)(const Call& call);

constexpr const char* MISALIGNED_ROWS = "rows are misaligned: pad each to a multiple of 32 bytes";

inline void Any(const Call&) {}

inline void EqualSources(const Call& call) { call.RequireSameSize(call.uses[1], call.uses[2]); }

inline void EqualWithoutCount(const Call& call)
{
    if (call.work.Has(Workload::WITHOUT_COUNT)) {
        EqualSources(call);
    }
}

inline void SwiGLU(const Call& call)
{
    if (call.work.Has(Workload::WITHOUT_COUNT)) {
        EqualSources(call);
        call.RequireSameSize(call.uses[0], call.uses[1]);
    }
}

inline void FasterGelu(const Call& call)
{
    call.RequireBefore3510(call.work.elementBytes == 2 || !call.work.Has(Workload::HIGH_PRECISION),
                           "highPrecision is for half");
}

inline void Blocks(const Call& call)
{
    call.Require(call.work.rows > 0 && call.work.usedColumns > 0, "the shape is empty");
    call.Require(call.work.usedColumns <= call.work.columns, "the part of a row that is used is longer than the row");
    call.Require(call.RowsAreBlocks(call.work.elementBytes), MISALIGNED_ROWS);
}

// The other archs ignore isBasicBlock.
inline void BasicBlock(const Call& call, int64_t leastBytes)
{
    const Workload& work = call.work;
    Blocks(call);
    if (work.Has(Workload::BASIC_BLOCK) && (call.arch == 2002 || call.arch == 2201)) {
        call.Require(work.rows % 8 == 0 && work.columns % 64 == 0 && work.columns < 2048,
                     "isBasicBlock needs a multiple of 8 rows, whose length is a multiple of 64 below 2048");
        call.Require(work.columns * work.elementBytes >= leastBytes, "isBasicBlock needs rows of at least 256 bytes");
    }
}

inline void SoftMax(const Call& call)
{
    BasicBlock(call, REPEAT_BYTES);
    call.RequireSameSize(call.uses[0], call.uses[1]);
}

inline void SoftmaxGradFront(const Call& call)
{
    BasicBlock(call, REPEAT_BYTES);
    EqualSources(call);
}

inline void SoftmaxGrad(const Call& call)
{
    SoftMax(call);
    EqualSources(call);
}

inline void AdjustSoftMaxRes(const Call& call)
{
    Blocks(call);
    call.RequireType(call.uses[1], types::REALS);
}

inline void LayerNorm(const Call& call)
{
    Blocks(call);
    call.RequireWholeBlocks(call.uses[2]);
    call.RequireWholeBlocks(call.uses[3]);
}

inline void WithRstd(const Call& call)
{
    Blocks(call);
    call.RequireBefore3510(!call.work.Has(Workload::ONLY_OUTPUT), "isOnlyOutput needs dav-3510");
}

inline void Normalize(const Call& call)
{
    WithRstd(call);
    call.Require(call.work.otherLength == -1 || call.work.otherLength == call.work.rows,
                 "the aLength of the config is -1, or that of the shape");
}

inline void RmsNorm(const Call& call) { BasicBlock(call, 0); }

inline void DeepNorm(const Call& call)
{
    LayerNorm(call);
    BasicBlock(call, 0);
    call.Require(std::max(call.uses[2].size, call.uses[3].size) <= 2040, "gamma and beta have at most 2040 elements");
}

inline void LayerNormGrad(const Call& call)
{
    Blocks(call);
    call.RequireWholeBlocks(call.uses[2]);
}

inline void LayerNormGradBeta(const Call& call)
{
    LayerNormGrad(call);
    call.RequireWholeBlocks(call.uses[0]);
}

// For the quantisations, `otherBytes` is the size of the source's elements.
inline void SourceRows(const Call& call) { call.Require(call.RowsAreBlocks(call.work.otherBytes), MISALIGNED_ROWS); }

inline void RowsOfBytes(const Call& call) { call.Require(call.RowsAreBlocks(1), MISALIGNED_ROWS); }

inline void AscendQuant(const Call& call) { call.RequireType(call.uses[1], types::REALS); }

inline void AscendDequant(const Call& call)
{
    using namespace types;
    SourceRows(call);
    call.Require(call.work.usedColumns >= 1, "calCount is in the range 1 to n");
    const Set wide = call.arch == 2002 ? F32 : F32 | BF16;
    call.RequireType(call.uses[2], wide | U64);
    call.RequireType(call.uses[0], call.uses[2].type == Type::U64 ? F16 : wide);
}

inline void AscendAntiQuant(const Call& call)
{
    call.RequireType(call.uses[0], call.arch == 2002 ? types::F16 : types::F16 | types::BF16);
    call.RequireType(call.uses[2], types::Of(call.uses[0].type));
    call.Require(call.work.Count() % BLOCK_BYTES == 0, "src is not a multiple of 32 bytes");
}

inline void Reduce(const Call& call)
{
    call.RequireBefore3510(call.work.Has(Workload::PADDED_ROWS),
                           "rows count as misaligned without srcInnerPad = true, which only dav-3510 can do without");
}

// CANN's temporary-size function counts a byte for each partial sum, so for long rows it gives too little.
inline void Mean(const Call& call)
{
    Blocks(call);
    const int64_t sums = (call.work.usedColumns * call.work.otherBytes + REPEAT_BYTES - 1) / REPEAT_BYTES;
    call.RequireBefore3510(!call.scratch.isGiven || call.scratch.bytes >= sums * call.work.otherBytes,
                           "sharedTmpBuffer needs an element for each 256 bytes of a row");
}

inline void TopK(const Call& call)
{
    const Workload& work = call.work;
    if (work.Has(Workload::SHORT_ROWS)) {
        call.Require(work.columns == 32 && call.uses[2].needed == 0, "TOPK_NSMALL has inner = 32, and no finish");
    }
    call.RequireBefore3510(call.uses[3].size >= (work.Has(Workload::SHORT_ROWS) ? work.Count() : work.columns),
                           "srcIndex needs room for the indices, even without isInitIndex");
    call.RequireBefore3510(call.uses[2].size > 0, "finish needs a buffer, even without isHasfinish");
    call.RequireBefore3510(work.otherLength > 0, "the tiling is empty; fill it with TopKTilingFunc");
    const bool indicesAreHalves = call.arch == 2002 && work.elementBytes == 2 && !work.Has(Workload::GIVEN_INDICES);
    call.Require(work.columns <= (indicesAreHalves ? 2048 : 4096),
                 "inner is at most 4096, or 2048 for half on dav-2002");
}

inline void DropOut(const Call& call)
{
    const Workload& work = call.work;
    call.Require(work.Count() > 0 && work.otherLength > 0, "the shape is empty");
    call.RequireBefore3510(work.scalar > 0 && work.scalar < 1, "keepProb lies between 0 and 1, and is neither");
    call.RequireBefore3510(!work.Has(Workload::PADDED_MASK) || work.otherLength % 2 == 0,
                           "in modes 1 and 4, maskLastAxis is even");
}

inline void Select(const Call& call)
{
    const Workload& work = call.work;
    call.Require(work.otherLength % 16 == 0 && work.otherLength * work.otherBytes % BLOCK_BYTES == 0,
                 "a row of the mask is a multiple of 16 elements and of 32 bytes");
    call.RequireBefore3510(call.uses[1].size == call.uses[1].needed && call.uses[2].size == call.uses[2].needed,
                           "the sizes of src and the mask must be those of the shape; see SetSize");
}

inline void Broadcast(const Call& call)
{
    const Workload& work = call.work;
    if (call.arch != 3510) {
        call.RequireType(call.uses[1], types::REALS | types::B8);
    }
    call.RequireBefore3510(!work.Has(Workload::PADDED_ROWS) || work.usedColumns * work.elementBytes % BLOCK_BYTES == 0,
                           MISALIGNED_ROWS);
    if (call.arch == 2002 && work.Has(Workload::LAST_AXIS)) {
        call.Require(work.rows * work.elementBytes % BLOCK_BYTES == 0, "on dav-2002, src is a multiple of 32 bytes");
    }
}

inline void Arange(const Call& call)
{
    call.RequireBefore3510(call.work.columns > 0 && call.work.scalar >= 0,
                           "the count is positive, and the step is not negative");
}

} // namespace ascrun::shape
