#include "rules.h"

#include "grid.h"

namespace ascrun {
namespace {

thread_local bool launchesOperator = false;

std::string Demand(const Limit& limit, int64_t value)
{
    if (value >= limit.lowest && value <= limit.highest) {
        return Format("a multiple of %ld", limit.multipleOf);
    }
    if (limit.lowest == limit.highest) {
        return Format("%ld", limit.lowest);
    }
    return value < limit.lowest ? Format("at least %ld", limit.lowest) : Format("at most %ld", limit.highest);
}

} // namespace

void Check(const char* name, const Limit& limit, int64_t value, Site site)
{
    if (value < limit.lowest || value > limit.highest || value % limit.multipleOf != 0) {
        Break(limit.judge,
              Format("%s: %s is %ld, and must be %s%s", name, limit.what, value, Demand(limit, value).c_str(),
                     limit.advice),
              site);
    }
}

void Break(Judge judge, const std::string& message, Site site)
{
    if (judge == Judge::CHIP || HasCpuModeRules()) {
        Fault(site, "%s", message.c_str());
    }
    Warn(site, "%s (outside an operator this is a fault)", message.c_str());
}

bool HasCpuModeRules()
{
    const Core* core = RunningCore();
    return core == nullptr || !core->grid.isOperator;
}

OperatorLaunch::OperatorLaunch() { launchesOperator = true; }
OperatorLaunch::~OperatorLaunch() { launchesOperator = false; }
bool OperatorLaunch::IsUnderWay() { return launchesOperator; }

} // namespace ascrun
