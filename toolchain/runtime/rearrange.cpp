// Instructions that move elements within the UB.
#include "basic_api/kernel_operator_data_copy_intf.h"
#include "basic_api/kernel_operator_sys_var_intf.h"
#include "basic_api/kernel_operator_vec_gather_intf.h"
#include "basic_api/kernel_operator_vec_transpose_intf.h"
#include "overlap.h"
#include "routine.h"
#include "rules.h"

namespace ascrun {
namespace {

constexpr int64_t BLOCKS_PER_REPEAT = REPEAT_BYTES / BLOCK_BYTES;

Routine MovingCall(const char* name, Type type, Site site)
{
    Routine call(name, site);
    call.Allow(type, types::MOVABLE_ON_2201, types::MOVABLE_ON_3510);
    return call;
}

// In each repeat, `bytes` bytes in blocks that lie as the operand's strides say.
Ranges BlocksOf(const Operand& operand, int64_t repeats, int64_t bytes)
{
    Ranges ranges;
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        for (int64_t done = 0; done < bytes; done += BLOCK_BYTES) {
            Append(ranges, repeat * operand.repeatStride * BLOCK_BYTES + done * operand.blockStride,
                   std::min<int64_t>(bytes - done, BLOCK_BYTES));
        }
    }
    return ranges;
}

Ranges AtOffsets(Routine& call, const Local& offsets, Ranges entries, int64_t base, int64_t bytes)
{
    const Routine::Bytes words = call.ReadBytes("the offsets", offsets, std::move(entries));
    Ranges ranges;
    for (size_t at = 0; at < words.size(); at += sizeof(uint32_t)) {
        uint32_t offset = 0;
        std::memcpy(&offset, &words[at], sizeof(offset));
        call.Require(base % bytes == 0 && offset % bytes == 0,
                     "an offset is misaligned: it counts bytes, not elements");
        Append(ranges, base + offset, bytes);
    }
    return ranges;
}

// For the calls whose source and destination may not overlap.
void Move(Routine& call, const char* name, const Access& dst, const Access& src, Site site)
{
    call.WriteBytes(dst.role, dst.local, dst.ranges, call.ReadBytes(src.role, src.local, src.ranges));
    RequireApart(name, dst, src, site);
    call.Finish();
}

} // namespace

void CopyLanes(const Operand& dst, const Operand& src, const Extent& extent, Site site)
{
    Routine call = MovingCall("Copy", dst.type, site);
    const Lanes lanes("Copy", extent, SizeOf(dst.type), site);
    Check("Copy", limits::COPY_REPEAT_STRIDE, std::max(dst.repeatStride, src.repeatStride), site);
    const Registers& registers = RunningCore()->registers;
    if (!registers.maskIsCount) {
        CheckOverlap("Copy", Sharing::READ_FIRST, lanes, dst, "src", src, site);
    }
    // Unlike the other instructions, it takes a counter as the length of each repeat.
    const auto rangesOf = [&](const Operand& operand) {
        return registers.maskIsCount && !extent.isCount
                   ? BlocksOf(operand, extent.repeats, registers.mask[0] * SizeOf(operand.type))
                   : lanes.Footprint(operand);
    };
    call.WriteBytes("dst", dst.place, rangesOf(dst), call.ReadBytes("src", src.place, rangesOf(src)));
    call.Finish();
}

void FillBlocks(const Operand& dst, const Local& src, int64_t repeats, Site site)
{
    Routine call = MovingCall("Brcb", dst.type, site);
    const int64_t size = SizeOf(dst.type);
    Check("Brcb", limits::BRCB_BLOCK_STRIDE, dst.blockStride, site);
    const Ranges read = Strided(1, repeats * BLOCKS_PER_REPEAT * size, 0);
    const Routine::Bytes elements = call.ReadBytes("src", src, read);
    const Ranges written = BlocksOf(dst, repeats, REPEAT_BYTES);
    RequireApart("Brcb", {"dst", dst.place, true, written}, {"src", src, false, read}, site);
    Routine::Bytes blocks(repeats * REPEAT_BYTES);
    for (size_t at = 0; at < blocks.size(); ++at) {
        blocks[at] = elements[at / BLOCK_BYTES * size + at % size];
    }
    call.WriteBytes("dst", dst.place, written, blocks);
    call.Finish();
}

void GatherBlocks(const Operand& dst, const Local& src, const Local& offsets, int64_t repeats, Site site)
{
    Routine call("Gatherb", site);
    call.Allow(dst.type, types::U16 | types::U32, types::MOVABLE_ON_3510);
    const Ranges blocks = AtOffsets(call, offsets, Strided(1, repeats * BLOCKS_PER_REPEAT * 4, 0), 0, BLOCK_BYTES);
    Move(call, "Gatherb", {"dst", dst.place, true, BlocksOf(dst, repeats, REPEAT_BYTES)}, {"src", src, false, blocks},
         site);
}

void MoveByOffsets(bool gather, const Operand& inOrder, const Local& addressed, const Local& offsets, uint32_t base,
                   const Extent& extent, Site site)
{
    const char* name = gather ? "Gather" : "Scatter";
    Routine call(name, site);
    call.Allow(inOrder.type, gather ? types::MOVABLE_ON_2201 : 0, types::MOVABLE_ON_3510);
    const Lanes lanes(name, extent, SizeOf(inOrder.type), site);
    const Ranges ordered = lanes.Footprint(inOrder);
    CheckAccess(name, {gather ? "dst" : "src", inOrder.place, gather, ordered}, site);
    Ranges entries;
    lanes.Each([&](int64_t repeat, int64_t lane) { Append(entries, (repeat * lanes.PerRepeat() + lane) * 4, 4); });
    const Ranges scattered = AtOffsets(call, offsets, entries, base, SizeOf(inOrder.type));
    if (gather) {
        Move(call, name, {"dst", inOrder.place, true, ordered}, {"src", addressed, false, scattered}, site);
    } else {
        Move(call, name, {"dst", addressed, true, scattered}, {"src", inOrder.place, false, ordered}, site);
    }
}

uint64_t Compact(const Operand& dst, const Local& src, const Local* bits, int pattern, bool isCount, uint32_t count,
                 const AscendC::GatherMaskParams& params, Site site)
{
    static const uint8_t patterns[] = {0, 0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF};
    Routine call = MovingCall("GatherMask", dst.type, site);
    const int64_t size = SizeOf(dst.type);
    const int64_t lanes = isCount ? count : REPEAT_BYTES / size;
    if (bits == nullptr) {
        const Limit& limit = call.Arch() == 2002 ? limits::GATHER_PATTERN_ON_2002 : limits::GATHER_PATTERN;
        Check("GatherMask", limit, pattern, site);
    }
    if (isCount) {
        Check("GatherMask", limits::GATHERED_COUNT, count, site);
        Check("GatherMask", limits::GATHERED_REPEATS, params.repeatTimes, site);
    }
    call.Require(lanes * size <= CurrentChip().ubBytes, "the mask is out of bounds: it is larger than the UB");
    // The chip reads the elements that it drops too.
    const Operand source(dst.type, src, params.src0BlockStride, params.src0RepeatStride, nullptr);
    if (HasCpuModeRules()) {
        CheckAccess("GatherMask", {"src0", src, false, BlocksOf(source, params.repeatTimes, lanes * size)}, site);
    }
    const int64_t bitBytes = (lanes + 7) / 8;
    const Routine::Bytes picks =
        bits == nullptr
            ? Routine::Bytes(params.repeatTimes * bitBytes, patterns[pattern])
            : call.ReadBytes("src1Pattern", *bits,
                             Strided(params.repeatTimes, bitBytes, params.src1RepeatStride * BLOCK_BYTES));
    Ranges picked;
    for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        for (int64_t lane = 0; lane < lanes; ++lane) {
            const int64_t block = repeat * params.src0RepeatStride + lane * size / BLOCK_BYTES * params.src0BlockStride;
            if ((picks[repeat * bitBytes + lane / 8] >> lane % 8 & 1) != 0) {
                Append(picked, block * BLOCK_BYTES + lane * size % BLOCK_BYTES, size);
            }
        }
    }
    const Routine::Bytes kept = call.ReadBytes("src0", src, picked);
    call.WriteBytes("dst", dst.place, Strided(1, kept.size(), 0), kept);
    call.Finish();
    SetMaskMode(false, site);
    return kept.size() / size;
}

void Weave(bool together, const Operand& dst0, const Local& dst1, const Local& src0, const Local& src1, int64_t count,
           Site site)
{
    const char* name = together ? "Interleave" : "DeInterleave";
    Routine call(name, site);
    call.Allow(dst0.type, 0, types::MOVABLE_ON_3510);
    call.Require(count >= 0 && count % 2 == 0, "the count must be even");
    const int64_t size = SizeOf(dst0.type);
    const Ranges whole = Strided(1, count * size, 0);
    Routine::Bytes given = call.ReadBytes("src0", src0, whole);
    const Routine::Bytes second = call.ReadBytes("src1", src1, whole);
    for (const Local& dst : {dst0.place, dst1}) {
        RequireApart(name, {"a destination", dst, true, whole}, {"src0", src0, false, whole}, site);
        RequireApart(name, {"a destination", dst, true, whole}, {"src1", src1, false, whole}, site);
    }
    given.insert(given.end(), second.begin(), second.end());
    Routine::Bytes result(given.size());
    for (int64_t woven = 0; woven < 2 * count; ++woven) {
        const int64_t apart = woven % 2 * count + woven / 2;
        std::memcpy(&result[(together ? woven : apart) * size], &given[(together ? apart : woven) * size], size);
    }
    call.WriteBytes("dst0", dst0.place, whole, {result.begin(), result.begin() + count * size});
    call.WriteBytes("dst1", dst1, whole, {result.begin() + count * size, result.end()});
    call.Finish();
}

void TransposeMatrices(const Operand& dst, const Local& src, const AscendC::TransposeParamsExt& params, Site site)
{
    using AscendC::TransposeType;
    Routine call("Transpose", site);
    const int64_t size = SizeOf(dst.type);
    const bool isSquare = params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16;
    const types::Set square = types::B16 | types::F16;
    const types::Set any = types::B8 | types::B16 | types::B32 | types::REALS;
    call.Allow(dst.type, isSquare ? square : any, (isSquare ? square : any) | types::BF16);
    int64_t rows = isSquare ? 16 : params.cSize;
    int64_t columns = isSquare ? 16 : int64_t{params.hSize} * params.wSize;
    if (params.transposeType == TransposeType::TRANSPOSE_NHWC2NCHW) {
        std::swap(rows, columns);
    }
    const int64_t count = (isSquare ? 1 : params.nSize) * rows * columns;
    const Routine::Bytes given = call.ReadBytes("src", src, Strided(1, count * size, 0));
    if (!isSquare) {
        const Ranges whole = Strided(1, count * size, 0);
        RequireApart("Transpose", {"dst", dst.place, true, whole}, {"src", src, false, whole}, site);
    }
    Routine::Bytes result(given.size());
    for (int64_t index = 0; index < count; ++index) {
        const int64_t within = index % (rows * columns);
        std::memcpy(&result[(index - within + within % columns * rows + within / columns) * size], &given[index * size],
                    size);
    }
    call.WriteBytes("dst", dst.place, Strided(1, count * size, 0), result);
    call.Finish();
}

void TransposeThrough(const Operand& dst, const Local& src, const Local& scratch,
                      const AscendC::TransposeParamsExt& params, Site site)
{
    using AscendC::TransposeType;
    const int64_t size = SizeOf(dst.type);
    const int64_t plane = int64_t{params.hSize} * params.wSize;
    RequireCall("Transpose with sharedTmpBuffer", site);
    if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) {
        Check("Transpose", limits::SQUARE_SIDE, params.hSize != 16 ? params.hSize : params.wSize, site);
        if (dst.type != Type::U16) {
            Break(Judge::CPU_MODE, "Transpose: TRANSPOSE_ND2ND_B16 takes uint16_t", site);
        }
        return TransposeMatrices(dst, src, params, site);
    }
    Check("Transpose", limits::TRANSPOSED_SIDE, std::max<int64_t>(params.cSize, plane), site);
    Check("Transpose", limits::TRANSPOSED_PLANE, plane * size, site);
    TransposeMatrices(dst, src, params, site);
    if (RunningCore()->chip.arch != 3510) {
        const bool toChannelsLast = params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
        const int64_t tiles = toChannelsLast ? params.cSize + 2 : 2 * params.cSize + 1;
        CheckAccess("Transpose", {"sharedTmpBuffer", scratch, true, {{0, tiles * (size == 1 ? 1024 : 512)}}}, site);
    }
}

Local LocalAt(uint64_t address, Site site)
{
    const Core& core = RequireCore("TransDataTo5HD", site);
    return {static_cast<int64_t>(address - reinterpret_cast<uintptr_t>(core.ub)), 0, core.chip.ubBytes};
}

// Sixteen rows, of a block each or half a block of 8-bit elements, are transposed into as many bytes.
void TransposeBlocks(Type type, const Local* dst, const Local* src, const AscendC::TransDataTo5HDParams& params,
                     Site site)
{
    constexpr int64_t rows = AscendC::NCHW_CONV_ADDR_LIST_SIZE;
    Routine call("TransDataTo5HD", site);
    const int64_t size = SizeOf(type);
    const types::Set any = types::B8 | types::B16 | types::B32 | types::REALS;
    call.Allow(type, any, any | types::BF16);
    if (size != 1 && (params.dstHighHalf || params.srcHighHalf)) {
        Break(Judge::CPU_MODE, "TransDataTo5HD: dstHighHalf and srcHighHalf are for 8-bit elements", site);
    }
    const int64_t rowBytes = size == 1 ? BLOCK_BYTES / 2 : BLOCK_BYTES;
    const auto rangesOf = [&](int64_t repeatStride, bool highHalf) {
        Ranges ranges;
        for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
            // A single repeat starts one stride in.
            const int64_t block = (params.repeatTimes == 1 ? 1 : repeat) * repeatStride;
            Append(ranges, block * BLOCK_BYTES + (highHalf ? BLOCK_BYTES - rowBytes : 0), rowBytes);
        }
        return ranges;
    };
    std::vector<Routine::Bytes> results(rows, Routine::Bytes(params.repeatTimes * rowBytes));
    for (int64_t row = 0; row < rows; ++row) {
        const Routine::Bytes given = call.ReadBytes("src", src[row], rangesOf(params.srcRepStride, params.srcHighHalf));
        for (size_t at = 0; at < given.size(); at += size) {
            const int64_t moved = at % rowBytes * rows + row * size;
            std::memcpy(&results[moved / rowBytes][at - at % rowBytes + moved % rowBytes], &given[at], size);
        }
    }
    for (int64_t row = 0; row < rows; ++row) {
        call.WriteBytes("dst", dst[row], rangesOf(params.dstRepStride, params.dstHighHalf), results[row]);
    }
    call.Finish();
}

} // namespace ascrun
