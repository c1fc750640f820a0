#pragma once

#include "basic_api/kernel_operator_list_tensor_intf.h"
