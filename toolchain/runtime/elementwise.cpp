// Executes the rows of ascrun/elementwise.h.
#include "ascrun/elementwise.h"

#include "lanes.h"

namespace ascrun {
namespace {

// Unsigned arithmetic wraps, as the chip's integers do, where signed overflow would be undefined.
template <typename Integer>
uint64_t Wrap(Integer value) { return static_cast<uint64_t>(value); }

template <typename Integer>
uint64_t Quotient(Integer a, Integer b)
{
    if (b == 0) {
        return ~uint64_t{0};
    }
    return std::is_signed_v<Integer> && b == static_cast<Integer>(-1) ? 0 - Wrap(a) : Wrap(a / b);
}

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

template <typename Wide>
Wide Apply(Operation operation, Wide a, Wide b, Wide d)
{
    switch (operation) {
#define ROW(form, name, on2201, on3510, real, integer) \
    case Operation::name:                              \
        if constexpr (std::is_integral_v<Wide>) {      \
            return integer;                            \
        } else {                                       \
            return real;                               \
        }
        ASCRUN_ELEMENTWISE_OPERATIONS(ROW)
#undef ROW
    }
    return d;
}

// A whole repeat is read before any of it is written, as on the chip, so a destination may also be a source.
template <typename Wide>
void Run(Operation operation, const Core& core, const Lanes& lanes, const Operand& dst, const Operand& a,
         const Operand& b)
{
    Wide first[Lanes::MAX];
    Wide second[Lanes::MAX];
    Wide result[Lanes::MAX];
    for (int64_t repeat = 0; repeat < lanes.Repeats(); ++repeat) {
        const int64_t count = lanes.Read(core, a, repeat, first);
        lanes.Read(core, b, repeat, second);
        lanes.Read(core, dst, repeat, result);
        for (int64_t lane = 0; lane < count; ++lane) {
            result[lane] = Apply(operation, first[lane], second[lane], result[lane]);
        }
        lanes.Write(core, dst, repeat, result);
    }
}

} // namespace

void Elementwise(Operation operation, const Operand& dst, const Operand& a, const Operand& b, const Extent& extent,
                 Site site)
{
    const Description& description = Describe(operation);
    RequireType(description.name, dst.type, description.on2201, description.on3510, site);
    const Lanes lanes(description.name, extent, SizeOf(dst.type), site);
    const bool hasTwoTensors = &a != &b && b.scalar == nullptr;
    const Core& core = Issue(description.name, PIPE_V, site,
                             {{"dst", dst.place, true, lanes.Footprint(dst)},
                              {hasTwoTensors ? "src0" : "src", a.place, false, lanes.Footprint(a)},
                              {"src1", b.place, false, hasTwoTensors ? lanes.Footprint(b) : Ranges()}});
    const auto run = ForWideType(dst.type, Run<double>, Run<int64_t>, Run<uint64_t>);
    run(operation, core, lanes, dst, a, b);
}

} // namespace ascrun
