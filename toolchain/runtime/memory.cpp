// Device and page-locked host allocations.
#include <map>
#include <mutex>

#include "device.h"

namespace ascrun {
namespace {

constexpr uint64_t MAX_ALLOCATION_BYTES = uint64_t{1} << 40;

std::mutex allocationsMutex;

// Never destroyed, since a program's static destructors may free device memory.
std::map<uintptr_t, Allocation>& Allocations()
{
    static auto& allocations = *new std::map<uintptr_t, Allocation>;
    return allocations;
}

// The arrays that programs define with __gm__. They have no margins.
std::map<uintptr_t, Allocation>& Variables()
{
    static auto& variables = *new std::map<uintptr_t, Allocation>;
    return variables;
}

bool FindIn(const std::map<uintptr_t, Allocation>& all, uintptr_t address, uint64_t margin, Allocation& found)
{
    auto next = all.upper_bound(address + margin);
    if (next == all.begin()) {
        return false;
    }
    found = (--next)->second;
    return address < found.begin + found.bytes + margin;
}

bool IsUntouched(uintptr_t margin, uint32_t skipped = 0)
{
    const auto* bytes = reinterpret_cast<const uint8_t*>(margin) + skipped;
    return bytes[0] == FRESH_DEVICE && std::memcmp(bytes, bytes + 1, MARGIN_BYTES - skipped - 1) == 0;
}

bool IsAudited()
{
    static const bool asked = std::getenv("ASCRUN_DAMAGE_RESULTS") != nullptr;
    return asked;
}

} // namespace

void* Allocate(uint64_t bytes, bool onDevice, Site site, uint32_t spareBytes)
{
    const uint64_t total = RoundUpToBlock(std::min(bytes, MAX_ALLOCATION_BYTES)) + 2 * MARGIN_BYTES;
    void* storage = nullptr;
    if (bytes > MAX_ALLOCATION_BYTES || posix_memalign(&storage, MARGIN_BYTES, total) != 0) {
        return nullptr;
    }
    std::memset(storage, onDevice ? FRESH_DEVICE : FRESH_HOST, total);
    const uintptr_t begin = reinterpret_cast<uintptr_t>(storage) + MARGIN_BYTES;
    const std::lock_guard<std::mutex> lock(allocationsMutex);
    Allocations().emplace(begin, Allocation{begin, bytes, onDevice, site, spareBytes});
    return reinterpret_cast<void*>(begin);
}

bool Release(void* pointer, bool onDevice)
{
    const std::lock_guard<std::mutex> lock(allocationsMutex);
    const auto found = Allocations().find(reinterpret_cast<uintptr_t>(pointer));
    if (found == Allocations().end() || found->second.onDevice != onDevice) {
        return false;
    }
    Allocations().erase(found);
    std::free(static_cast<uint8_t*>(pointer) - MARGIN_BYTES);
    return true;
}

bool FindAllocation(uintptr_t address, Allocation& found)
{
    const std::lock_guard<std::mutex> lock(allocationsMutex);
    return FindIn(Allocations(), address, MARGIN_BYTES, found) || FindIn(Variables(), address, 0, found);
}

void GmVariable::Note(const volatile void* address, uint64_t bytes, Site site)
{
    const auto begin = reinterpret_cast<uintptr_t>(address);
    const std::lock_guard<std::mutex> lock(allocationsMutex);
    Variables().insert_or_assign(begin, Allocation{begin, bytes, true, site});
}

std::string Describe(const Allocation& allocation)
{
    const char* kind = allocation.onDevice ? "device" : "host";
    std::string text = Format("a %s allocation of %lu bytes", kind, allocation.bytes);
    if (allocation.site.file != nullptr) {
        const char* slash = std::strrchr(allocation.site.file, '/');
        text += Format(" (made on line %d of %s)", allocation.site.line, slash ? slash + 1 : allocation.site.file);
    }
    return text;
}

void NoteWriteToPadding(const Allocation& allocation)
{
    const std::lock_guard<std::mutex> lock(allocationsMutex);
    if (const auto found = Allocations().find(allocation.begin); found != Allocations().end()) {
        found->second.isPaddingWritten = true;
    }
}

void CheckMargins(const LaunchConfig& launch)
{
    const std::lock_guard<std::mutex> lock(allocationsMutex);
    for (const auto& [begin, allocation] : Allocations()) {
        const uint32_t skipped = allocation.isPaddingWritten ? allocation.spareBytes : 0;
        if (allocation.onDevice &&
            !(IsUntouched(begin - MARGIN_BYTES) && IsUntouched(begin + RoundUpToBlock(allocation.bytes), skipped))) {
            Fault(launch.site, "a raw pointer wrote outside %s, in kernel %s", Describe(allocation).c_str(),
                  launch.kernel);
        }
    }
}

// As any type of number, each element gets the other sign and a large size, and stays finite.
void DamageIfAsked(uint8_t* bytes, size_t count)
{
    for (size_t index = 0; IsAudited() && index < count; ++index) {
        bytes[index] = bytes[index] < 0x80 ? 0xD4 : 0x54;
    }
}

void DamageWhatChanges(const std::function<void()>& action)
{
    std::map<uint8_t*, std::vector<uint8_t>> before;
    if (IsAudited()) {
        const std::lock_guard<std::mutex> lock(allocationsMutex);
        for (const auto& [begin, allocation] : Allocations()) {
            auto* bytes = reinterpret_cast<uint8_t*>(begin);
            before[bytes].assign(bytes, bytes + allocation.bytes);
        }
    }
    action();
    for (const auto& [bytes, old] : before) {
        if (!std::equal(old.begin(), old.end(), bytes)) {
            DamageIfAsked(bytes, old.size());
        }
    }
}

} // namespace ascrun
