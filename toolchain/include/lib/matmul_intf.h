#pragma once

#include "adv_api/matmul/matmul.h"
#include "kernel_operator.h"
