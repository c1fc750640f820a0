// bisheng includes this before a source, to find the variables that are defined in global memory.
#pragma once

#undef __gm__
#define __gm__ __ascrun_gm // NOLINT(bugprone-reserved-identifier): the name is CANN's
