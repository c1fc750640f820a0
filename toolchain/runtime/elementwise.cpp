// Checks and issues the rows of ascrun/elementwise.h.
#include "ascrun/elementwise.h"

#include "arithmetic.h"
#include "routine.h"

namespace ascrun {
namespace {

struct Description {
    const char* name;
    types::Set on2201;
    types::Set on3510;
};

const Description& Describe(Operation operation)
{
    using namespace types;
#define ROW(form, name, on2201, on3510, real, integer) {#name, on2201, on3510},
    static const Description descriptions[] = {ASCRUN_ELEMENTWISE_OPERATIONS(ROW)};
#undef ROW
    return descriptions[static_cast<int>(operation)];
}

} // namespace

void Elementwise(Operation operation, const Operand& dst, const Operand& a, const Operand& b, const Extent& extent,
                 Site site)
{
    const Description& description = Describe(operation);
    RequireType(description.name, dst.type, description.on2201, description.on3510, site);
    if (a.type != dst.type && !(a.type == Type::F16 && dst.type == Type::F32)) {
        Fault(site, "%s does not support %s into %s", description.name, NameOf(a.type), NameOf(dst.type));
    }
    const Lanes lanes(description.name, extent, SizeOf(dst.type), site);
    const bool hasTwoSources = &a != &b && b.scalar == nullptr;
    const Core& core = Issue(description.name, PIPE_V, site,
                             {{"dst", dst.place, true, lanes.Footprint(dst)},
                              {hasTwoSources ? "src0" : "src", a.place, false, lanes.Footprint(a)},
                              {"src1", b.place, false, hasTwoSources ? lanes.Footprint(b) : Ranges()}});
    Compute(operation, core, lanes, dst, a, b);
}

void CountUp(const Operand& dst, const Operand& first, const Extent& extent, Site site)
{
    using namespace types;
    Routine call("CreateVecIndex", site);
    call.Allow(dst.type, REALS | I16 | I32, REALS | I8 | I16 | I32 | I64);
    const Lanes lanes("CreateVecIndex", extent, SizeOf(dst.type), site);
    CheckAccess("CreateVecIndex", {"dst", dst.place, true, lanes.Footprint(dst)}, site);
    const Number start = call.Read("firstValue", first, 1)[0];
    Numbers values;
    lanes.Each([&](int64_t repeat, int64_t lane) { values.push_back(start + repeat * lanes.PerRepeat() + lane); });
    Routine::Bytes bytes(values.size() * SizeOf(dst.type));
    Store(dst.type, values.data(), values.size(), bytes.data());
    call.WriteBytes("dst", dst.place, lanes.Footprint(dst), bytes);
    call.Finish();
}

} // namespace ascrun
