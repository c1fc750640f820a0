// Which operands of one instruction may share bytes.
#pragma once

#include "lanes.h"

namespace ascrun {

enum class Sharing {
    // Within a repeat a source is the destination or apart from it, and no repeat reads what an earlier one wrote.
    SAME_OR_APART,
    // The result has another width or layout than the source, so only the second of those holds.
    READ_FIRST,
};

void CheckOverlap(const char* name, Sharing sharing, const Lanes& lanes, const Operand& dst, const char* role,
                  const Operand& src, Site site);

// For the calls that allow no overlap at all.
void RequireApart(const char* name, const Access& dst, const Access& src, Site site);

} // namespace ascrun
