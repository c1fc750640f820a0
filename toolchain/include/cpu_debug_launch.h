// With CANN, this header makes <<<>>> work in cpu mode, as it does here in every Ascend C file. It also has the calls
// of the older cpu mode.
#pragma once

#include "ascrun/launch.h"
#include "tikicpulib.h"
