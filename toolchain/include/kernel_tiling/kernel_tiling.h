// The tiling structures of the high-level API, as a kernel sees them.
#pragma once

#include <cstdint>
