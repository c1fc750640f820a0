// Which element types each arch takes.
#include "element_types.h"

#include "numbers.h"

namespace ascrun {

void RequireType(const char* name, Type type, types::Set on2201, types::Set on3510, Site site)
{
    const int arch = RequireCore(name, site).chip.arch;
    if ((types::Of(type) & (arch == 3510 ? on3510 : on2201)) == 0) {
        Fault(site, "%s does not support %s on dav-%d", name, NameOf(type), arch);
    }
}

} // namespace ascrun
