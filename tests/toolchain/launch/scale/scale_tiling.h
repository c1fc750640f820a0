#pragma once

#include <cstdint>

constexpr uint32_t BLOCKS = 4;
constexpr uint32_t COUNT = 256;

struct ScaleTiling {
    uint32_t perBlock;
    float factor;
};
