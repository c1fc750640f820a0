// DataCopyPad starts each row on a new block of the UB. A kernel that then takes the rows for packed computes on
// padding, and leaves the last rows out.
#pragma once

#include "ascrun/vector.h"
#include "numbers.h"

namespace ascrun {

// For every copy into the UB, since it replaces the rows that were there.
inline void NoteRows(Core& core, const PaddedRows& copied)
{
    std::vector<PaddedRows>& known = core.paddedRows;
    const auto isReplaced = [&](const PaddedRows& each) { return each.address == copied.address; };
    known.erase(std::remove_if(known.begin(), known.end(), isReplaced), known.end());
    if (copied.rows > 1 && copied.rowBytes % BLOCK_BYTES != 0) {
        known.push_back(copied);
    }
}

inline void WarnIfTakenForPacked(const Core& core, const char* name, const Extent& extent, const Operand& src,
                                 Site site)
{
    for (const PaddedRows& each : core.paddedRows) {
        if (extent.isCount && src.scalar == nullptr && src.place.address == each.address &&
            extent.mask.count * SizeOf(src.type) == each.rows * each.rowBytes) {
            Warn(site, "%s reads the padding that DataCopyPad at %s:%d left between its %ld-byte rows; each takes %ld "
                 "bytes of the UB", name, each.site.file, each.site.line, each.rowBytes, RoundUpToBlock(each.rowBytes));
        }
    }
}

} // namespace ascrun
