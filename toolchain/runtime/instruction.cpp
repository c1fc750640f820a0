// The checks that every instruction passes, and the scalar unit's access to tensors.
#include "device.h"
#include "grid.h"
#include "pipe_order.h"
#include "rules.h"
#include "trace.h"

namespace ascrun {
namespace {

Range Hull(const Ranges& ranges)
{
    Range hull = ranges.front();
    for (const Range& range : ranges) {
        hull = {std::min(hull.begin, range.begin), std::max(hull.end, range.end)};
    }
    return hull;
}

std::string Misaligned(const char* name, const Access& access)
{
    return Format("%s: %s is misaligned: UB address %ld is not a multiple of %u bytes", name, access.role,
                  access.local.address, access.alignment);
}

void CheckLocal(const char* name, const Access& access, Site site)
{
    const Local& place = access.local;
    if (!place.IsSet()) {
        Fault(site, "%s: %s is a LocalTensor that was never allocated", name, access.role);
    }
    if (place.address % access.alignment != 0) {
        Fault(site, "%s", Misaligned(name, access).c_str());
    }
    const Range hull = Hull(access.ranges);
    const int64_t offset = place.address - place.begin;
    if (offset + hull.begin < 0 || place.address + hull.end > place.end) {
        Fault(site, "%s: %s is out of bounds: it %s bytes [%ld, %ld) of a UB buffer of %ld bytes", name, access.role,
              access.Verb(), offset + hull.begin, offset + hull.end, place.end - place.begin);
    }
}

void CheckGlobal(const char* name, const Access& access, Site site)
{
    const Global& place = access.global;
    const Range hull = Hull(access.ranges);
    Allocation allocation{0, 0, false, NO_SITE};
    // The tensor's own base decides, since a far overrun could land in the next allocation.
    if (!FindAllocation(place.base, allocation) && !FindAllocation(place.address + hull.begin, allocation)) {
        Fault(site, "%s: %s is out of bounds: %s", name, access.role,
              place.base == 0 ? "its GlobalTensor has no address" : "it is not in a live device allocation");
    }
    if (!allocation.onDevice) {
        Fault(site, "%s: %s is host memory, which a kernel cannot reach", name, access.role);
    }
    const int64_t begin = place.address - allocation.begin + hull.begin;
    const int64_t end = place.address - allocation.begin + hull.end;
    const int64_t bytes = allocation.bytes;
    // Nothing forces an exact write into the padding, so that is a mistake even where it does no harm.
    const bool mayUsePadding = access.wholeBlocks || (!access.write && allocation.spareBytes != 0);
    if (begin < 0 || end < begin || end > (mayUsePadding ? RoundUpToBlock(bytes) + allocation.spareBytes : bytes)) {
        Fault(site, "%s: %s is out of bounds: it %s bytes [%ld, %ld) of %s", name, access.role, access.Verb(), begin,
              end, Describe(allocation).c_str());
    }
    if (place.address % access.alignment != 0) {
        Fault(site, "%s: %s is misaligned: its GM address is not a multiple of %u bytes", name, access.role,
              access.alignment);
    }
    if (end > bytes) {
        if (access.write) {
            NoteWriteToPadding(allocation);
        }
        Warn(site, "%s: %s %s %ld bytes of the padding after %s", name, access.role, access.Verb(), end - bytes,
             Describe(allocation).c_str());
    } else if (place.declaredEnd != 0 && place.address + hull.end > place.declaredEnd) {
        Warn(site, "%s: %s %s %lu bytes past the size given to SetGlobalBuffer", name, access.role, access.Verb(),
             place.address + hull.end - place.declaredEnd);
    }
}

// Clamps a wild index to one that is still out of bounds, but whose byte offset cannot wrap around.
int64_t ElementOffset(uint64_t index, uint32_t bytes)
{
    constexpr int64_t limit = int64_t{1} << 48;
    return std::clamp(static_cast<int64_t>(index), -limit, limit) * bytes;
}

} // namespace

void Append(Ranges& ranges, int64_t begin, int64_t bytes)
{
    if (!ranges.empty() && ranges.back().end == begin) {
        ranges.back().end += bytes;
    } else if (bytes > 0) {
        ranges.push_back({begin, begin + bytes});
    }
}

Ranges Strided(int64_t count, int64_t bytes, int64_t stride)
{
    Ranges ranges;
    for (int64_t piece = 0; piece < count; ++piece) {
        Append(ranges, piece * stride, bytes);
    }
    return ranges;
}

const char* PipeName(pipe_t pipe)
{
    static const char* const names[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL"};
    return pipe <= PIPE_ALL ? names[pipe] : "FIX";
}

int64_t Access::Bytes() const
{
    int64_t bytes = 0;
    for (const Range& range : ranges) {
        bytes += range.end - range.begin;
    }
    return bytes;
}

void CheckAccess(const char* name, const Access& access, Site site)
{
    if (!access.ranges.empty()) {
        (access.inUb ? CheckLocal : CheckGlobal)(name, access, site);
    } else if (access.inUb && access.local.IsSet() && access.local.address % access.alignment != 0) {
        Break(Judge::CPU_MODE, Misaligned(name, access), site);
    }
}

Core& Issue(const char* name, pipe_t pipe, Site site, const Accesses& accesses)
{
    Core& core = RequireCore(name, site);
    core.grid.races.Settle();
    if (IsTracing()) {
        TraceInstruction(core, name, pipe, site, accesses);
    }
    for (const Access& access : accesses) {
        CheckAccess(name, access, site);
    }
    core.grid.YieldIfPolling(core, name, site, accesses);
    if (!accesses.empty()) {
        core.order->Check(core, name, pipe, site, accesses);
        if (core.grid.HasSeveralCoresAtOnce()) {
            core.grid.races.Check(core, name, pipe, site, accesses);
        }
    }
    return core;
}

const void* FirstElement(const Local& tensor, uint32_t bytes, Site site)
{
    return Issue("LoadScalar", PIPE_V, site, {{"the scalar", tensor, false, {{0, bytes}}, bytes}}).ub + tensor.address;
}

void TouchThroughPointer(const char* name, const void* element, uint32_t bytes, bool write, bool atomic, Site site)
{
    const auto address = reinterpret_cast<uintptr_t>(element);
    Access access("the element", Global{address, address, 0}, write, {{0, bytes}}, bytes, false);
    access.throughPointer = true;
    access.isAtomic = atomic;
    Issue(name, PIPE_S, site, {access});
}

void* Element(const char* name, const Local& tensor, uint64_t index, uint32_t bytes, bool write, Site site)
{
    const int64_t offset = ElementOffset(index, bytes);
    const Core& core = Issue(name, PIPE_S, site, {{"the element", tensor, write, {{offset, offset + bytes}}, 1}});
    return core.ub + tensor.address + offset;
}

void* Element(const char* name, const Global& tensor, uint64_t index, uint32_t bytes, bool write, Site site)
{
    const int64_t offset = ElementOffset(index, bytes);
    Issue(name, PIPE_S, site, {{"the element", tensor, write, {{offset, offset + bytes}}, 1, false}});
    return reinterpret_cast<void*>(tensor.address + offset);
}

} // namespace ascrun
