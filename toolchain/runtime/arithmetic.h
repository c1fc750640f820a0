// The values that the rows of ascrun/elementwise.h give.
#pragma once

#include "ascrun/elementwise.h"
#include "lanes.h"

namespace ascrun {

void Compute(Operation operation, const Core& core, const Lanes& lanes, const Operand& dst, const Operand& a,
             const Operand& b);

} // namespace ascrun
