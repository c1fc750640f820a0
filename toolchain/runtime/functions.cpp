// Executes the rows of ascrun/functions.h.
#include "ascrun/functions.h"

#include "routine.h"

namespace ascrun {
namespace {

Number Logistic(Number x) { return 1 / (1 + std::exp(-x)); }

// The form with tanh, which is what CANN calls Gelu.
Number TanhGelu(Number x) { return x * Logistic(2 * std::sqrt(2 / M_PI) * (x + 0.044715L * x * x * x)); }

Number Raise(Number base, Number exponent, bool isInteger)
{
    if (!isInteger || exponent < 0) {
        return std::pow(base, exponent);
    }
    uint64_t result = 1;
    uint64_t square = WrapToWord(base);
    for (uint64_t left = WrapToWord(exponent); left != 0; left /= 2, square *= square) {
        result *= left % 2 != 0 ? square : 1;
    }
    return result;
}

Number Evaluate(Function function, Number a, Number b, Number c, bool isInteger)
{
    switch (function) {
#define ROW(form, name, on2201, on3510, result) \
    case Function::name:                        \
        return result;
        ASCRUN_FUNCTIONS(ROW)
#undef ROW
    }
    return a;
}

} // namespace

void MapElements(Function function, const Operand& dst, std::initializer_list<Operand> sources, int64_t count,
                 const Scratch& scratch, Site site)
{
    using namespace types;
    static const struct {
        const char* name;
        Set on2201;
        Set on3510;
    } rows[] = {
#define ROW(form, name, on2201, on3510, result) {#name, on2201, on3510},
        ASCRUN_FUNCTIONS(ROW)
#undef ROW
    };
    static const char* const roles[] = {"src0", "src1", "src2"};
    const auto& row = rows[static_cast<int>(function)];
    Routine call(row.name, site);
    call.Allow(sources.begin()->type, row.on2201, row.on3510);
    Numbers values[3];
    for (size_t index = 0; index < 3; ++index) {
        values[index] = index < sources.size()
                            ? call.Read(sources.size() == 1 ? "src" : roles[index], sources.begin()[index], count)
                            : Numbers(count);
    }
    for (int64_t index = 0; index < count; ++index) {
        values[0][index] =
            Evaluate(function, values[0][index], values[1][index], values[2][index], IsInteger(dst.type));
    }
    call.Write("dst", dst, count, values[0]);
    call.Finish(scratch);
}

} // namespace ascrun
