// ascendc_library() includes this before each source. bisheng gives a launch function to what has the marker.
#pragma once

#undef __global__
#if defined(HAVE_WORKSPACE) && defined(HAVE_TILING)
#define __global__ __ascrun_global(2) __aicore__
#elif defined(HAVE_WORKSPACE)
#define __global__ __ascrun_global(1) __aicore__
#else
#define __global__ __ascrun_global(0) __aicore__ // NOLINT(bugprone-reserved-identifier): the name is CANN's
#endif

// A library has one copy of each kernel.
#ifndef TILING_KEY_VAR
#define TILING_KEY_VAR 0
#endif
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
