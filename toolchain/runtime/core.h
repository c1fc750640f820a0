// The parts of the runtime library that its files share: the chip, the running block, and the instruction.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ascrun/builtins.h"
#include "ascrun/operand.h"
#include "chip.h"

namespace AscendC {
class TPipe;
}

namespace ascrun {

// Fresh memory is filled with these bytes. Each is finite and not zero in every element type, and they differ so that
// an output that nothing wrote never equals a golden buffer that nothing read into.
constexpr uint8_t FRESH_UB = 0x49;
constexpr uint8_t FRESH_HOST = 0x4B;
constexpr uint8_t FRESH_DEVICE = 0x4D;

constexpr Site NO_SITE(nullptr, 0);

constexpr int64_t RoundUpToBlock(int64_t bytes) { return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES; }

std::string Format(const char* format, ...) __attribute__((format(printf, 1, 2)));

// SetFlag calls minus WaitFlag calls of one event.
struct EventBalance {
    pipe_t from;
    pipe_t to;
    int32_t id;
    int64_t balance;
    Site unmatchedWait;
    Site lastSet;
    // The pipes that stand still, as bits, until the unmatched wait is answered.
    uint32_t heldUp = 0;
};

// A queue's buffer that is not idle, and the id of the event that it has set and not yet waited for, or -1.
struct BufferEvent {
    int64_t buffer;
    uint8_t route;
    bool isAllocated;
    uint8_t event;
    int8_t id;
};

// Rows that DataCopyPad has padded to whole blocks.
struct PaddedRows {
    int64_t address;
    int64_t rows;
    int64_t rowBytes;
    Site site;
};

// What the mask register was last given. A kernel inherits it from the one before.
enum class MaskContent { INHERITED, LANES, COUNT, EITHER };

// What one call leaves for later ones.
struct Registers {
    bool saturates = false;
    bool maskIsCount = false;
    Site maskModeSite = NO_SITE;
    MaskContent maskContent = MaskContent::INHERITED;
    uint64_t mask[2] = {~uint64_t{0}, ~uint64_t{0}};
    uint8_t compareBits[16] = {};
    Atomic atomic = Atomic::NONE;
    Type atomicType = Type::F32;
    std::optional<uint64_t> padValue;
    std::optional<double> deqScale;
    uint64_t sum = 0;
    uint16_t merged[4] = {};
};

class Grid;
class PipeOrder;

// All the state of one core while it runs a block. A block of a mixed kernel has several cores.
struct Core {
    const Chip& chip;
    const LaunchConfig& launch;
    Grid& grid;
    // Counts the cores of the launch, in the order of their blocks.
    int64_t index;
    int64_t block;
    uint8_t* ub;
    PipeOrder* order;
    int64_t subBlock = 0;
    bool isCube = false;
    AscendC::TPipe* pipe = nullptr;
    Registers registers = {};
    std::vector<EventBalance> events = {};
    std::vector<BufferEvent> bufferEvents = {};
    std::vector<PaddedRows> paddedRows = {};
    // The end of the highest buffer of the UB that it has now.
    int64_t ubEnd = 0;
    bool hasAllocator = false;
    uint32_t takenMutexes = 0;
    uint32_t lockedMutexes = 0;
    // The GM addresses that it read last, and how many reads in a row were of those.
    std::set<uintptr_t> recentReads = {};
    uint64_t rereads = 0;
    std::string trace = {};
    uint64_t steps = 0;
};

// The block that this thread runs, or null in host code.
Core* RunningCore();
Core& RequireCore(const char* name, Site site);
void CheckEventsAtEnd(const Core& core);

// Bytes [begin, end), counted from an operand's address.
struct Range {
    int64_t begin;
    int64_t end;
};
using Ranges = std::vector<Range>;

void Append(Ranges& ranges, int64_t begin, int64_t bytes);
Ranges Strided(int64_t count, int64_t bytes, int64_t stride);

// The bytes of one operand that an instruction touches. With no ranges, only its alignment is checked.
struct Access {
    Access(const char* role, const Local& place, bool write, Ranges ranges, uint32_t alignment = BLOCK_BYTES)
        : role(role), inUb(true), local(place), write(write), ranges(std::move(ranges)), alignment(alignment) {}

    // A copy of whole blocks may run into the padding that the allocator adds after the last block.
    Access(const char* role, const Global& place, bool write, Ranges ranges, uint32_t alignment, bool wholeBlocks)
        : role(role), inUb(false), global(place), write(write), ranges(std::move(ranges)), alignment(alignment),
          wholeBlocks(wholeBlocks) {}

    int64_t Address() const { return inUb ? local.address : static_cast<int64_t>(global.address); }
    int64_t Bytes() const;
    const char* Verb() const { return write ? "writes" : "reads"; }

    const char* role;
    bool inUb;
    Local local;
    Global global;
    bool write;
    Ranges ranges;
    uint32_t alignment;
    bool wholeBlocks = false;
    bool isAtomic = false;
    // CANN's compiler does not synchronise such a scalar access.
    bool throughPointer = false;
};
using Accesses = std::vector<Access>;

// Faults if an access is out of bounds or misaligned.
void CheckAccess(const char* name, const Access& access, Site site);

// Every copy, vector instruction, scalar access and synchronisation passes through here before it takes effect.
Core& Issue(const char* name, pipe_t pipe, Site site, const Accesses& accesses);

const char* PipeName(pipe_t pipe);

} // namespace ascrun
