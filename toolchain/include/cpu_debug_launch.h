// With CANN, this header makes <<<>>> work in cpu mode. Here every Ascend C file has that already.
#pragma once

#include "ascrun/launch.h"
