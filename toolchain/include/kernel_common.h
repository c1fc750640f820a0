// An inner header of CANN, which programs include by its bare name.
#pragma once

#include "basic_api/kernel_basic_intf.h"
