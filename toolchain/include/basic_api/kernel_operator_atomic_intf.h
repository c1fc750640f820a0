// Atomic copies, and the scalar unit's own access to global memory. One core runs at a time, so each is atomic.
#pragma once

#include "basic_api/kernel_tensor.h"

namespace ascrun {

void SetAtomic(Atomic operation, Site site);
void SetAtomicElement(Type type, Site site);

template <typename T, typename Update>
T UpdateElement(const char* name, T* element, Update update, Site site)
{
    TouchThroughPointer(name, element, sizeof(T), true, true, site);
    const T old = *element;
    *element = update(old);
    return old;
}

} // namespace ascrun

namespace AscendC {

template <typename T>
void SetAtomicType(ASCRUN_SITE) { ascrun::SetAtomicElement(ascrun::TypeOf<T>(), site); }

#define ASCRUN_SET_ATOMIC(name, operation)                  \
    template <typename T>                                   \
    void name(ASCRUN_SITE)                                  \
    {                                                       \
        SetAtomicType<T>(site);                             \
        ascrun::SetAtomic(ascrun::Atomic::operation, site); \
    }

ASCRUN_SET_ATOMIC(SetAtomicAdd, ADD)
ASCRUN_SET_ATOMIC(SetAtomicMax, MAX)
ASCRUN_SET_ATOMIC(SetAtomicMin, MIN)
#undef ASCRUN_SET_ATOMIC

inline void DisableDmaAtomic(ASCRUN_SITE) { ascrun::SetAtomic(ascrun::Atomic::NONE, site); }
inline void SetAtomicNone(ASCRUN_SITE) { DisableDmaAtomic(site); }

#if __NPU_ARCH__ == 3510
#define ASCRUN_SCALAR_ATOMIC(name, result, ...)                                                      \
    template <typename T>                                                                            \
    T name(T* element, __VA_ARGS__, ASCRUN_SITE)                                                     \
    {                                                                                                \
        return ascrun::UpdateElement(#name, element, [&]([[maybe_unused]] T old) -> T { return result; }, site); \
    }

ASCRUN_SCALAR_ATOMIC(AtomicAdd, old + value, T value)
ASCRUN_SCALAR_ATOMIC(AtomicMax, old > value ? old : value, T value)
ASCRUN_SCALAR_ATOMIC(AtomicMin, old < value ? old : value, T value)
ASCRUN_SCALAR_ATOMIC(AtomicExch, value, T value)
ASCRUN_SCALAR_ATOMIC(AtomicCas, old == expected ? value : old, T expected, T value)
#undef ASCRUN_SCALAR_ATOMIC
#endif

template <typename T>
T ReadGmByPassDCache(T* element, ASCRUN_SITE)
{
    static_assert(std::is_integral_v<T>, "ReadGmByPassDCache takes integers");
    ascrun::TouchThroughPointer("ReadGmByPassDCache", element, sizeof(T), false, false, site);
    return *element;
}

template <typename T>
void WriteGmByPassDCache(T* element, ascrun::Exactly<T> value, ASCRUN_SITE)
{
    static_assert(std::is_integral_v<T>, "WriteGmByPassDCache takes integers");
    ascrun::TouchThroughPointer("WriteGmByPassDCache", element, sizeof(T), true, false, site);
    *element = value;
}

// There are no caches here: every core sees global memory as it is.
enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T, CacheLine, DcciDst = DcciDst::CACHELINE_ALL, template <typename> class Tensor>
void DataCacheCleanAndInvalid(const Tensor<T>&) {}

template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}

inline void ICachePreLoad(int64_t) {}

} // namespace AscendC

inline void dcci(const void*, uint64_t, uint64_t = 0) {}
