// A row of ascrun's chip table.
#pragma once

#include <array>
#include <cstdint>

namespace ascrun {

struct Chip {
    // The cores that run a kernel with no cube work. The 310P's extra vector cores are not among them.
    uint32_t VectorKernelCores() const { return hasSplitCores ? vectorCores : cubeCores; }

    const char* soc;
    int arch;
    uint32_t cubeCores;
    uint32_t vectorCores;
    uint32_t ubBytes;
    uint32_t ubReserved;
    bool isDefault;
    // Otherwise each of the `cubeCores` also has a vector unit, and a block is always one core.
    bool hasSplitCores;
    uint32_t libraryWorkspaceBytes;
    // By CoreMemType.
    std::array<uint64_t, 9> memoryBytes;
    // What ReserveLocalMemory has taken from the answer to a query.
    uint32_t ubSetAside = 0;
};

const Chip& CurrentChip();

} // namespace ascrun
