// Copies that global memory takes part in, and DataCopy within the UB.
#include "basic_api/kernel_operator_atomic_intf.h"
#include "basic_api/kernel_operator_data_copy_intf.h"
#include "padded_rows.h"
#include "rules.h"

namespace ascrun {
namespace {

// Where the pieces of a transfer lie on one side.
struct Side {
    int64_t bytes;
    int64_t stride;

    Side(int64_t bytes, int64_t gap) : bytes(bytes), stride(bytes + gap) {}

    Ranges Of(const Transfer& transfer) const
    {
        return Strided(transfer.bytes == 0 ? 0 : transfer.count, bytes, stride);
    }
};

void CheckTransfer(const char* name, const Transfer& transfer, int64_t gapInUb, Site site)
{
    // A copy knows only the width of its elements.
    RequireType(name, transfer.elementBytes == 8 ? Type::I64 : Type::U8, types::ALL, types::ALL, site);
    Check(name, limits::PIECES, transfer.count, site);
    Check(name, limits::PIECE_BYTES, transfer.bytes, site);
    if (transfer.count == 0 || transfer.bytes == 0) {
        Check(name, limits::EMPTY_COPY_GAP, gapInUb, site);
        if (CurrentChip().arch == 2002) {
            Break(Judge::CPU_MODE, Format("%s: dav-2002 takes no empty copy%s", name, limits::SKIP_IT), site);
        }
    }
    if (transfer.bytes % transfer.elementBytes != 0) {
        Fault(site, "%s: blockLen is %ld bytes, which is not a whole number of %u-byte elements", name, transfer.bytes,
              transfer.elementBytes);
    }
}

void MovePieces(uint8_t* dst, const Side& to, const uint8_t* src, const Side& from, const Transfer& transfer)
{
    for (int64_t piece = 0; piece < transfer.count && transfer.bytes != 0; ++piece) {
        std::memmove(dst + piece * to.stride, src + piece * from.stride, transfer.bytes);
    }
}

uint8_t* GmPointer(const Global& place) { return reinterpret_cast<uint8_t*>(place.address); }

void FillWithElement(uint8_t* begin, const uint8_t* end, const void* element, uint32_t elementBytes)
{
    for (; begin < end; begin += elementBytes) {
        std::memcpy(begin, element, elementBytes);
    }
}

// Moves the bytes of one operand's ranges to those of another, in order.
template <typename Move>
void MoveRanges(uint8_t* dst, const Ranges& to, const uint8_t* src, const Ranges& from, Move move)
{
    std::vector<uint8_t> bytes;
    for (const Range& range : from) {
        bytes.insert(bytes.end(), src + range.begin, src + range.end);
    }
    const uint8_t* next = bytes.data();
    for (const Range& range : to) {
        move(dst + range.begin, next, range.end - range.begin);
        next += range.end - range.begin;
    }
}

void CopyOut(const char* name, Access dst, const Access& src, Site site)
{
    const Core& core = RequireCore(name, site);
    // A cube core has no UB, and skips what would use one.
    if (core.isCube) {
        return;
    }
    dst.isAtomic = core.registers.atomic != Atomic::NONE;
    Issue(name, PIPE_MTE3, site, {dst, src});
    MoveRanges(GmPointer(dst.global), dst.ranges, core.ub + src.local.address, src.ranges,
               [&](uint8_t* to, const uint8_t* from, int64_t bytes) {
                   StoreToGlobal(core.registers.atomic, core.registers.atomicType, to, from, bytes);
               });
}

Ranges SliceRanges(const AscendC::SliceInfo* slices, uint32_t dims, uint32_t elementBytes, Site site)
{
    const int64_t piece = int64_t{slices[0].burstLen} * BLOCK_BYTES / elementBytes;
    Check("DataCopy", limits::SLICE_DIMENSIONS, dims, site);
    std::vector<int64_t> starts = {0};
    int64_t unit = 1;
    for (uint32_t dim = 0; dim < dims; ++dim) {
        const AscendC::SliceInfo& slice = slices[dim];
        const int64_t length = dim == 0 ? piece : 1;
        Check("DataCopy", dim == 0 ? limits::INNER_BURST : limits::OUTER_BURST, slice.burstLen, site);
        if (slice.shapeValue == 0 && dims > 1) {
            Unsupported("SliceInfo without shapeValue");
        }
        std::vector<int64_t> outer;
        for (int64_t at = slice.startIndex; at + length - 1 <= slice.endIndex; at += length + slice.stride) {
            if (outer.size() > CurrentChip().ubBytes) {
                Fault(site, "DataCopy: the slice is out of bounds: it is larger than the UB");
            }
            for (const int64_t inner : starts) {
                outer.push_back(at * unit + inner);
            }
        }
        starts = std::move(outer);
        unit *= slice.shapeValue;
    }
    Ranges ranges;
    for (const int64_t start : starts) {
        Append(ranges, start * elementBytes, piece * elementBytes);
    }
    return ranges;
}

} // namespace

void StoreToGlobal(Atomic operation, Type type, uint8_t* dst, const uint8_t* src, int64_t bytes)
{
    if (operation == Atomic::NONE) {
        std::memcpy(dst, src, bytes);
        return;
    }
    for (int64_t at = 0; at + SizeOf(type) <= bytes; at += SizeOf(type)) {
        long double old = 0;
        long double value = 0;
        Load(type, dst + at, 1, &old);
        Load(type, src + at, 1, &value);
        value = operation == Atomic::ADD ? old + value : (operation == Atomic::MAX ? Larger : Smaller)(old, value);
        Store(type, &value, 1, dst + at);
    }
}

void SetAtomic(Atomic operation, Site site)
{
    static const char* const names[] = {"SetAtomicNone", "SetAtomicAdd", "SetAtomicMax", "SetAtomicMin"};
    RequireCall(names[static_cast<int>(operation)], site);
    RunningCore()->registers.atomic = operation;
}

void SetAtomicElement(Type type, Site site)
{
    using namespace types;
    RequireType("An atomic copy", type, REALS | BF16 | I8 | I16 | I32, REALS | BF16 | I8 | I16 | I32, site);
    RunningCore()->registers.atomicType = type;
}

void SetPadding(const Operand& value, Site site)
{
    RequireCall("SetPadValue", site);
    std::memcpy(&RunningCore()->registers.padValue.emplace(0), value.scalar, SizeOf(value.type));
}

void FillGlobal(const char* name, const Global& dst, uint64_t count, const Operand& value, Site site)
{
    if (RequireCore(name, site).isCube) {
        return;
    }
    RequireType(name, value.type, types::MOVABLE_ON_2201, types::MOVABLE_ON_3510, site);
    const uint32_t size = SizeOf(value.type);
    const int64_t bytes = std::min(count, uint64_t{1} << 48) * size;
    Issue(name, PIPE_MTE3, site, {{"dst", dst, true, Strided(1, bytes, 0), size, false}});
    FillWithElement(GmPointer(dst), GmPointer(dst) + bytes, value.scalar, size);
}

void CopySlices(bool intoUb, const Local& local, const AscendC::SliceInfo* localSlices, const Global& global,
                const AscendC::SliceInfo* globalSlices, uint32_t dims, uint32_t elementBytes, Site site)
{
    const Access inUb(intoUb ? "dst" : "src", local, intoUb, SliceRanges(localSlices, dims, elementBytes, site));
    const Access inGm(intoUb ? "src" : "dst", global, !intoUb, SliceRanges(globalSlices, dims, elementBytes, site), 1,
                      false);
    if (inUb.Bytes() != inGm.Bytes()) {
        Fault(site, "DataCopy: the slices have %ld bytes in the UB and %ld in GM", inUb.Bytes(), inGm.Bytes());
    }
    if (localSlices[0].burstLen != globalSlices[0].burstLen) {
        Fault(site, "DataCopy: the two slices must have the same burstLen");
    }
    if (!intoUb) {
        return CopyOut("DataCopy", inGm, inUb, site);
    }
    const Core& core = Issue("DataCopy", PIPE_MTE2, site, {inUb, inGm});
    MoveRanges(core.ub + local.address, inUb.ranges, GmPointer(global), inGm.ranges, std::memcpy);
}

Transfer WholeBlocks(uint32_t elementBytes, uint32_t elements, Site site)
{
    const int64_t bytes = int64_t{elements} * elementBytes;
    Check("DataCopy", limits::COPIED_BYTES, bytes, site);
    return {elementBytes, 1, bytes / BLOCK_BYTES * BLOCK_BYTES, 0, 0};
}

void Copy(const Local& dst, const Global& src, const Transfer& transfer, Site site)
{
    CheckTransfer("DataCopy", transfer, transfer.destinationGap, site);
    const Side to(transfer.bytes, transfer.destinationGap);
    const Side from(transfer.bytes, transfer.sourceGap);
    Core& core = Issue("DataCopy", PIPE_MTE2, site,
                       {{"dst", dst, true, to.Of(transfer)},
                        {"src", src, false, from.Of(transfer), transfer.elementBytes, true}});
    NoteRows(core, {dst.address, transfer.count, transfer.bytes, site});
    MovePieces(core.ub + dst.address, to, GmPointer(src), from, transfer);
}

void Copy(const Global& dst, const Local& src, const Transfer& transfer, Site site)
{
    CheckTransfer("DataCopy", transfer, transfer.sourceGap, site);
    const Side to(transfer.bytes, transfer.destinationGap);
    const Side from(transfer.bytes, transfer.sourceGap);
    CopyOut("DataCopy", {"dst", dst, true, to.Of(transfer), transfer.elementBytes, true},
            {"src", src, false, from.Of(transfer)}, site);
}

void Copy(const Local& dst, const Local& src, const Transfer& transfer, Site site)
{
    CheckTransfer("DataCopy", transfer, std::max(transfer.sourceGap, transfer.destinationGap), site);
    const Side to(transfer.bytes, transfer.destinationGap);
    const Side from(transfer.bytes, transfer.sourceGap);
    const Core& core =
        Issue("DataCopy", PIPE_V, site, {{"dst", dst, true, to.Of(transfer)}, {"src", src, false, from.Of(transfer)}});
    MovePieces(core.ub + dst.address, to, core.ub + src.address, from, transfer);
}

void CopyPadded(const Local& dst, const Global& src, const Transfer& transfer, const Padding& padding, Site site)
{
    CheckTransfer("DataCopyPad", transfer, transfer.destinationGap, site);
    const int64_t left = padding.left * transfer.elementBytes;
    const int64_t right = padding.right * transfer.elementBytes;
    Check("DataCopyPad", limits::PADDING_BYTES, std::max(left, right), site);
    if (transfer.elementBytes == sizeof(int64_t)) {
        Check("DataCopyPad", limits::PADDING_OF_64_BITS, *static_cast<const int64_t*>(padding.value), site);
    }
    const Side to(RoundUpToBlock(left + transfer.bytes + right), transfer.destinationGap);
    const Side from(transfer.bytes, transfer.sourceGap);
    Core& core = Issue("DataCopyPad", PIPE_MTE2, site,
                       {{"dst", dst, true, to.Of(transfer)}, {"src", src, false, from.Of(transfer), 1, false}});
    NoteRows(core, {dst.address, transfer.count, left + transfer.bytes + right, site});
    MovePieces(core.ub + dst.address + left, to, GmPointer(src), from, transfer);

    // With no padding asked for, the chip fills the last block with the piece's first element. Padding that nothing
    // gave a value is arbitrary there, so here it is the fresh pattern, and a result that depends on it is wrong.
    const uint64_t preset = core.registers.padValue.value_or(FRESH_UB * 0x0101010101010101);
    for (int64_t piece = 0; piece < transfer.count && transfer.bytes != 0; ++piece) {
        uint8_t* begin = core.ub + dst.address + piece * to.stride;
        const void* filler = left + right == 0 ? begin : padding.hasValue ? padding.value : &preset;
        FillWithElement(begin, begin + left, filler, transfer.elementBytes);
        FillWithElement(begin + left + transfer.bytes, begin + to.bytes, filler, transfer.elementBytes);
    }
}

void CopyPadded(const Global& dst, const Local& src, const Transfer& transfer, Site site)
{
    CheckTransfer("DataCopyPad", transfer, transfer.sourceGap, site);
    const Side to(transfer.bytes, transfer.destinationGap);
    const Side from(transfer.bytes, RoundUpToBlock(transfer.bytes) - transfer.bytes + transfer.sourceGap);
    // The chip reads the last block whole, which matters to a tensor that is smaller than its buffer.
    const Side blocks(RoundUpToBlock(transfer.bytes), transfer.sourceGap);
    if (src.end % BLOCK_BYTES != 0) {
        CheckAccess("DataCopyPad", {"src", src, false, blocks.Of(transfer)}, site);
    }
    CopyOut("DataCopyPad", {"dst", dst, true, to.Of(transfer), 1, false}, {"src", src, false, from.Of(transfer)}, site);
}

} // namespace ascrun
