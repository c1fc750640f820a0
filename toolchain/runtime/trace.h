// The trace of sim mode, in the JSON format that Perfetto opens.
#pragma once

#include "core.h"

namespace ascrun {

bool IsTracing();
void TraceInstruction(Core& core, const char* name, pipe_t pipe, Site site, std::initializer_list<Access> accesses);

// Writes out what a block has recorded. `fault` is the message that stopped it, or null.
void TraceBlock(Core& core, const char* fault);
void TraceStartOfLaunch();
void TraceHostFault(const char* fault);

} // namespace ascrun
