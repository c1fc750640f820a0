// What bisheng gives every Ascend C file without an #include. This header is precompiled and shared by all archs and
// modes, so nothing in it may depend on __NPU_ARCH__ or ASCENDC_CPU_DEBUG.
#pragma once

// Real kernels' headers pull these in, and programs rely on it.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <limits>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "ascrun/half.h"
#include "ascrun/launch.h"

// Host and device share one address space and one instruction set here, so the qualifiers have nothing to say. The
// attribute changes no result. It shows in g++'s dump, where bisheng looks for what device code must not do.
#ifdef __clang__
#define __aicore__
#else
#define __aicore__ __attribute__((no_icf))
#endif
#define __global__ __aicore__
#define __host__
#define __host_aicore__
#ifndef __gm__
#define __gm__
#endif
#define __ubuf__
#define __forceinline__ inline
#define __kfc_workspace__

#define ASCRUN_PRAGMA(text) _Pragma(#text)
#define ASCRUN_COMPILE_ERROR(message) ASCRUN_PRAGMA(GCC error message)
#define ASCRUN_NEEDS_REAL_CANN(names) "needs real CANN: " names

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define GM_ADDR __gm__ uint8_t*

using half = ascrun::SmallFloat<5>;
using bfloat16_t = ascrun::SmallFloat<8>;

// Only Cast takes it. Whatever needs its size needs real CANN.
struct int4b_t;

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

// Variables and not macros, since programs also use these names for variables of their own.
using ascrun::block_idx;
using ascrun::block_num;

// Without these, abs of a float would be that of an int, and its root a double.
using std::abs;
using std::sqrt;

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
constexpr int64_t clz(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }
