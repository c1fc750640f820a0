// Graph mode can run a tiling function on the device. An AclNN call always runs the one given to SetTiling.
#pragma once

#include "register/op_def.h"

namespace optiling {

class DeviceOpImplRegister {
public:
    DeviceOpImplRegister& Tiling(ops::OpAICoreDef::TilingFunction) { return *this; }
};

} // namespace optiling

#define DEVICE_IMPL_OP_OPTILING(type)                                                        \
    static const ::optiling::DeviceOpImplRegister ascrunDevice##type __attribute__((unused)) = \
        ::optiling::DeviceOpImplRegister()
