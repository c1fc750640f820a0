#pragma once

#define LAUNCH_TWICE(kernel, ...) \
    kernel<<<1, 0>>>(__VA_ARGS__); \
    kernel<<<1, nullptr, nullptr>>>(__VA_ARGS__)

namespace outer {

template <typename T, int N>
__global__ __vector__ void tagged(T value) { printf("tagged %d %d\n", N, static_cast<int>(sizeof(value))); }

inline void LaunchFromHeader() { tagged<char, 7><<<1, 0>>>('x'); }

} // namespace outer
