// The trace of sim mode, in the JSON format that Perfetto opens.
#pragma once

#include <map>

#include "core.h"

namespace ascrun {

// The totals of one launch. They count every instruction, also those that the trace omits.
struct LaunchTotals {
    std::map<std::string, uint64_t> byName;
    std::map<std::string, uint64_t> byPipe;
    uint64_t gmRead = 0;
    uint64_t gmWritten = 0;
    int64_t peakUb = 0;
};

bool IsTracing();
void TraceInstruction(Core& core, const char* name, pipe_t pipe, Site site, const Accesses& accesses);

// Writes out what a block has recorded. `fault` is the message that stopped it, or null.
void TraceBlock(Core& core, const char* fault);
void TraceStartOfLaunch();
void TraceEndOfLaunch(const LaunchConfig& launch, const LaunchTotals& totals);
void TraceHostFault(const char* fault);

} // namespace ascrun
