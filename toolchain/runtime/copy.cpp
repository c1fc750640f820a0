// DataCopy and DataCopyPad.
#include "basic_api/kernel_operator_data_copy_intf.h"
#include "core.h"

namespace ascrun {
namespace {

constexpr int64_t MAX_PIECES = 4095;
constexpr int64_t MAX_PIECE_BYTES = 2097151;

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

void CheckTransfer(const char* name, const Transfer& transfer, Site site)
{
    if (transfer.count > MAX_PIECES) {
        Fault(site, "%s: blockCount is %ld, and the limit is %ld", name, transfer.count, MAX_PIECES);
    }
    if (transfer.bytes > MAX_PIECE_BYTES) {
        Fault(site, "%s: a length of %ld bytes is out of bounds; the limit is %ld", name, transfer.bytes,
              MAX_PIECE_BYTES);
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

} // namespace

Transfer WholeBlocks(uint32_t elementBytes, uint32_t elements, Site site)
{
    const int64_t bytes = int64_t{elements} * elementBytes;
    const int64_t copied = bytes / BLOCK_BYTES * BLOCK_BYTES;
    if (copied != bytes) {
        Warn(site, "DataCopy moves whole blocks of 32 bytes, so only %ld of %ld bytes; DataCopyPad moves any length",
             copied, bytes);
    }
    return {elementBytes, 1, copied, 0, 0};
}

void Copy(const Local& dst, const Global& src, const Transfer& transfer, Site site)
{
    CheckTransfer("DataCopy", transfer, site);
    const Side to(transfer.bytes, transfer.destinationGap);
    const Side from(transfer.bytes, transfer.sourceGap);
    const Core& core = Issue("DataCopy", PIPE_MTE2, site,
                             {{"dst", dst, true, to.Of(transfer)},
                              {"src", src, false, from.Of(transfer), transfer.elementBytes, true}});
    MovePieces(core.ub + dst.address, to, GmPointer(src), from, transfer);
}

void Copy(const Global& dst, const Local& src, const Transfer& transfer, Site site)
{
    CheckTransfer("DataCopy", transfer, site);
    const Side to(transfer.bytes, transfer.destinationGap);
    const Side from(transfer.bytes, transfer.sourceGap);
    const Core& core = Issue("DataCopy", PIPE_MTE3, site,
                             {{"dst", dst, true, to.Of(transfer), transfer.elementBytes, true},
                              {"src", src, false, from.Of(transfer)}});
    MovePieces(GmPointer(dst), to, core.ub + src.address, from, transfer);
}

void Copy(const Local& dst, const Local& src, const Transfer& transfer, Site site)
{
    CheckTransfer("DataCopy", transfer, site);
    const Side to(transfer.bytes, transfer.destinationGap);
    const Side from(transfer.bytes, transfer.sourceGap);
    const Core& core =
        Issue("DataCopy", PIPE_V, site, {{"dst", dst, true, to.Of(transfer)}, {"src", src, false, from.Of(transfer)}});
    MovePieces(core.ub + dst.address, to, core.ub + src.address, from, transfer);
}

void CopyPadded(const Local& dst, const Global& src, const Transfer& transfer, const Padding& padding, Site site)
{
    CheckTransfer("DataCopyPad", transfer, site);
    const int64_t left = padding.left * transfer.elementBytes;
    const int64_t right = padding.right * transfer.elementBytes;
    if (left > BLOCK_BYTES || right > BLOCK_BYTES) {
        Fault(site, "DataCopyPad: the padding is %ld bytes on the left and %ld on the right, and the limit is 32", left,
              right);
    }
    const Side to(RoundUpToBlock(left + transfer.bytes + right), transfer.destinationGap);
    const Side from(transfer.bytes, transfer.sourceGap);
    const Core& core = Issue("DataCopyPad", PIPE_MTE2, site,
                             {{"dst", dst, true, to.Of(transfer)}, {"src", src, false, from.Of(transfer), 1, false}});
    MovePieces(core.ub + dst.address + left, to, GmPointer(src), from, transfer);

    // With no padding asked for, the chip fills the last block with the piece's first element. Padding without a value
    // is arbitrary there, so here it is the fresh pattern, and a result that depends on it comes out wrong.
    const std::vector<uint8_t> arbitrary(transfer.elementBytes, FRESH_UB);
    for (int64_t piece = 0; piece < transfer.count && transfer.bytes != 0; ++piece) {
        uint8_t* begin = core.ub + dst.address + piece * to.stride;
        const void* filler = left + right == 0 ? begin : padding.hasValue ? padding.value : arbitrary.data();
        FillWithElement(begin, begin + left, filler, transfer.elementBytes);
        FillWithElement(begin + left + transfer.bytes, begin + to.bytes, filler, transfer.elementBytes);
    }
}

void CopyPadded(const Global& dst, const Local& src, const Transfer& transfer, Site site)
{
    CheckTransfer("DataCopyPad", transfer, site);
    const Side to(transfer.bytes, transfer.destinationGap);
    const Side from(transfer.bytes, RoundUpToBlock(transfer.bytes) - transfer.bytes + transfer.sourceGap);
    const Core& core = Issue("DataCopyPad", PIPE_MTE3, site,
                             {{"dst", dst, true, to.Of(transfer), 1, false}, {"src", src, false, from.Of(transfer)}});
    MovePieces(GmPointer(dst), to, core.ub + src.address, from, transfer);
}

} // namespace ascrun
