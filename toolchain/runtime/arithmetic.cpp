#include "arithmetic.h"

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

template <typename Integer>
Integer AtLeastZero(Integer value) { return value > 0 ? value : 0; }

// Each row has its own loop, since a choice for every element would take longer than the arithmetic.
template <typename Wide>
void Apply(Operation operation, int64_t count, const Wide* first, const Wide* second, Wide* result)
{
    const auto each = [=](auto formula) {
        for (int64_t lane = 0; lane < count; ++lane) {
            result[lane] = formula(first[lane], second[lane], result[lane]);
        }
    };
    switch (operation) {
#define ROW(form, name, on2201, on3510, real, integer)                                         \
    case Operation::name:                                                                      \
        return each([](auto a, [[maybe_unused]] auto b, [[maybe_unused]] auto d) -> Wide {     \
            if constexpr (std::is_integral_v<decltype(a)>) {                                   \
                return integer;                                                                \
            } else {                                                                           \
                return real;                                                                   \
            }                                                                                  \
        });
        ASCRUN_ELEMENTWISE_OPERATIONS(ROW) // NOLINT(bugprone-branch-clone): some rows have one formula for all types
#undef ROW
    }
}

// A whole repeat is read before any of it is written, as on the chip, so a destination may also be a source.
template <typename Wide>
void Run(Operation operation, const Core& core, const Lanes& lanes, const Operand& dst, const Operand& a,
         const Operand& b)
{
    Wide first[Lanes::MAX] = {};
    Wide second[Lanes::MAX] = {};
    Wide result[Lanes::MAX] = {};
    for (int64_t repeat = 0; repeat < lanes.Repeats(); ++repeat) {
        const int64_t count = lanes.Read(core, a, repeat, first);
        lanes.Read(core, b, repeat, second);
        lanes.Read(core, dst, repeat, result);
        Apply(operation, count, first, second, result);
        lanes.Write(core, dst, repeat, result);
    }
}

} // namespace

void Compute(Operation operation, const Core& core, const Lanes& lanes, const Operand& dst, const Operand& a,
             const Operand& b)
{
    ForWideType(dst.type, Run<double>, Run<int64_t>, Run<uint64_t>)(operation, core, lanes, dst, a, b);
}

} // namespace ascrun
