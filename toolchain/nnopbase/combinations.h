#pragma once

#include "register/op_def.h"

namespace ascrun::op {

// Replaces DataTypeList, FormatList and Follow with one type and one format of each tensor for each combination.
void SpellOutCombinations(ops::OpDef& definition);

} // namespace ascrun::op
