// Checks and issues the rows of ascrun/elementwise.h.
#include "ascrun/elementwise.h"

#include "arithmetic.h"
#include "overlap.h"
#include "padded_rows.h"
#include "routine.h"
#include "rules.h"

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

// These hand a result on to their second source, so it may gather a sum over the repeats.
bool Accumulates(Operation operation, const Operand& dst, const Operand& second)
{
    using namespace types;
    constexpr Operation able[] = {Operation::Add, Operation::Sub,     Operation::Mul,    Operation::Max,
                                  Operation::Min, Operation::AddRelu, Operation::SubRelu};
    return (dst.repeatStride == 0 || second.repeatStride == 0) && (Of(dst.type) & (REALS | I32)) != 0 &&
           std::count(std::begin(able), std::end(able), operation) != 0;
}

void CheckShift(const char* name, const Operand& shift, Site site)
{
    int64_t bits = 0;
    Load(shift.type, shift.scalar, 1, &bits);
    Check(name, SizeOf(shift.type) == 2 ? limits::SHIFT_OF_16_BITS : limits::SHIFT_OF_32_BITS, bits, site);
}

Operand As(Type type, Operand operand)
{
    operand.type = type;
    return operand;
}

} // namespace

void Elementwise(Operation operation, const Operand& dst, const Operand& a, const Operand& b, const Extent& extent,
                 Site site)
{
    const Description& description = Describe(operation);
    const int arch = RequireCore(description.name, site).chip.arch;
    // dav-2201 takes 32-bit integers here, and then counts their 16-bit halves.
    if ((operation == Operation::And || operation == Operation::Or) && arch == 2201 && extent.isCount &&
        (types::Of(dst.type) & types::B32) != 0) {
        for (const Local& place : {dst.place, a.place, b.place}) {
            if (place.address + extent.mask.count * SizeOf(dst.type) > place.end) {
                Break(Judge::CPU_MODE, Format("%s: the count is out of bounds for 32-bit elements", description.name),
                      site);
            }
        }
        return Elementwise(operation, As(Type::U16, dst), As(Type::U16, a), As(Type::U16, b), extent, site);
    }
    RequireType(description.name, dst.type, description.on2201, description.on3510, site);
    if (operation == Operation::Not && !IsInteger(dst.type)) {
        const Operand bits = As(dst.type == Type::F16 ? Type::U16 : Type::U32, a);
        return Elementwise(operation, As(bits.type, dst), bits, bits, extent, site);
    }
    if (!dst.place.IsSet()) {
        Break(Judge::CPU_MODE, Format("%s: dst is a LocalTensor that was never allocated", description.name), site);
    }
    if ((operation == Operation::ShiftLeft || operation == Operation::ShiftRight) && arch != 3510 &&
        b.scalar != nullptr) {
        CheckShift(description.name, b, site);
    }
    if (a.type != dst.type && !(a.type == Type::F16 && dst.type == Type::F32)) {
        Fault(site, "%s does not support %s into %s", description.name, NameOf(a.type), NameOf(dst.type));
    }
    const Lanes lanes(description.name, extent, SizeOf(dst.type), site);
    const bool hasTwoSources = &a != &b && b.scalar == nullptr;
    const Core& core = Issue(description.name, PIPE_V, site,
                             {{"dst", dst.place, true, lanes.Footprint(dst)},
                              {hasTwoSources ? "src0" : "src", a.place, false, lanes.Footprint(a)},
                              {"src1", b.place, false, hasTwoSources ? lanes.Footprint(b) : Ranges()}});
    const char* first = hasTwoSources ? "src0" : "src";
    WarnIfTakenForPacked(core, description.name, extent, a, site);
    if (a.type != dst.type) {
        RequireApart(description.name, {"dst", dst.place, true, lanes.Footprint(dst)},
                     {first, a.place, false, lanes.Footprint(a)}, site);
    }
    CheckOverlap(description.name, Sharing::SAME_OR_APART, lanes, dst, first, a, site);
    if (hasTwoSources && (extent.isCount || !Accumulates(operation, dst, b))) {
        CheckOverlap(description.name, Sharing::SAME_OR_APART, lanes, dst, "src1", b, site);
    }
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
