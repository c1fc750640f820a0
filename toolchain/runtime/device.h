// The one device: its allocations and streams.
#pragma once

#include <cstdint>
#include <functional>

#include "core.h"

namespace ascrun {

struct Allocation {
    uintptr_t begin;
    uint64_t bytes;
    bool onDevice;
    Site site;
    uint32_t spareBytes = 0;  // That the allocator promises after the last block. They lie in the margin.
    bool isPaddingWritten = false;
};

// Each allocation has this many bytes of margin on either side.
constexpr uint64_t MARGIN_BYTES = 512;

void* Allocate(uint64_t bytes, bool onDevice, Site site, uint32_t spareBytes = 0);
bool Release(void* pointer, bool onDevice);

// The allocation that holds an address, or has it in its margin.
bool FindAllocation(uintptr_t address, Allocation& found);
std::string Describe(const Allocation& allocation);

// Finds writes through raw pointers that landed just outside a device allocation.
void CheckMargins(const LaunchConfig& launch);

// A checked call is writing there, so a change of the spare bytes no longer betrays a raw pointer.
void NoteWriteToPadding(const Allocation& allocation);

// For `ascrun --audit`, and only then: spoils the bytes, or each device allocation that the action changes.
void DamageIfAsked(uint8_t* bytes, size_t count);
void DamageWhatChanges(const std::function<void()>& action);

// The stream of a launch that needs no device.
inline void* NoStream()
{
    static char marker;
    return &marker;
}

void NoteLaunch(const LaunchConfig& launch);

} // namespace ascrun
