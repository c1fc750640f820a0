// Which element types each arch takes. A call names those of dav-2201 and dav-3510 itself.
#include "element_types.h"

#include <string_view>
#include <unordered_map>

#include "numbers.h"

namespace ascrun {
namespace {

struct OnOlderArchs {
    types::Set on2002;
    types::Set on3002;
};

// The calls for which the 310P or the 310B differs from dav-2201. 0: it lacks the call.
const std::unordered_map<std::string_view, OnOlderArchs>& Differences()
{
    using namespace types;
    constexpr Set WORDS = REALS | B16 | B32;
    static const auto& differences = *new std::unordered_map<std::string_view, OnOlderArchs>{
        {"Abs", {REALS, REALS | I8 | I16 | I32}},
        {"Not", {B16, WORDS | B8}},
        {"AddRelu", {REALS | I16, REALS}},
        {"SubRelu", {REALS | I16, REALS}},
        {"MulAddDst", {REALS, WORDS}},
        {"ShiftLeft", {0, B16 | B32}},
        {"ShiftRight", {0, B16 | B32}},
        {"Compare", {REALS, REALS}},
        {"Compares", {REALS, WORDS}},
        {"GetCmpMask", {ALL, 0}},
        {"GetReduceRepeatSumSpr", {0, 0}},
        {"Duplicate", {WORDS, WORDS}},
        {"Brcb", {WORDS | BF16, REALS | U16 | U32}},
        {"Copy", {0, WORDS | BF16}},
        {"Gather", {WORDS, WORDS | BF16 | B8}},
        {"Gatherb", {0, ALL}},
        {"GatherMask", {WORDS, WORDS}},
        {"Scatter", {WORDS, WORDS | BF16 | B8}},
        {"Sort32", {0, REALS}},
        {"Transpose with sharedTmpBuffer", {ALL, 0}},
        {"DataCopyPad", {0, ~B64}},
        {"SetPadValue", {0, 0}},
        {"SetDeqScale", {ALL, 0}},
        {"An atomic copy", {REALS | I16, REALS | I16 | I32}},
        {"SetAtomicMax", {0, 0}},
        {"SetAtomicMin", {0, 0}},
        {"CrossCoreSetFlag", {0, 0}},
        {"CrossCoreWaitFlag", {0, 0}},
    };
    return differences;
}

types::Set TypesOf(const char* name, types::Set on2201, types::Set on3510, Site site)
{
    const int arch = RequireCore(name, site).chip.arch;
    types::Set set = arch == 3510 ? on3510 : on2201;
    if (arch == 2002 || arch == 3002) {
        if (const auto row = Differences().find(name); row != Differences().end()) {
            set = arch == 2002 ? row->second.on2002 : row->second.on3002;
        }
    }
    if (set == 0) {
        Fault(site, "dav-%d does not have %s", arch, name);
    }
    return set;
}

} // namespace

void RequireType(const char* name, Type type, types::Set on2201, types::Set on3510, Site site)
{
    if ((types::Of(type) & TypesOf(name, on2201, on3510, site)) == 0) {
        Fault(site, "%s does not support %s on dav-%d", name, NameOf(type), RunningCore()->chip.arch);
    }
}

void RequireCall(const char* name, Site site) { TypesOf(name, types::ALL, types::ALL, site); }

} // namespace ascrun
