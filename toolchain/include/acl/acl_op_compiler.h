/* AclNN callers include this, and call nothing from it. Its aclop calls need real CANN. */
#pragma once

#include "acl/acl.h"
