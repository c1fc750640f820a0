// The tiling-data macros. A definition is a plain struct whose bytes are its serialised form: each field at its natural
// alignment, and nested definitions and the whole at a multiple of 8.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "ascrun/site.h"

#define BEGIN_TILING_DATA_DEF(name)                                                                      \
    class alignas(8) name {                                                                              \
    public:                                                                                              \
        name() { std::memset(static_cast<void*>(this), 0, sizeof(*this)); }                              \
        size_t GetDataSize() const { return sizeof(*this); }                                             \
        void SaveToBuffer(void* buffer, size_t capacity, ASCRUN_SITE) const                              \
        {                                                                                                \
            if (buffer == nullptr || capacity < sizeof(*this)) {                                         \
                ::ascrun::Fault(site, "SaveToBuffer has room for %zu bytes, and " #name " needs %zu",    \
                                buffer == nullptr ? 0 : capacity, sizeof(*this));                        \
            }                                                                                            \
            std::memcpy(buffer, static_cast<const void*>(this), sizeof(*this));                          \
        }

#define TILING_DATA_FIELD_DEF(type, field)                      \
    void set_##field(type value) { field##_ = value; }          \
    type get_##field() const { return field##_; }               \
    type field##_;

#define TILING_DATA_FIELD_DEF_ARR(type, count, field)                                        \
    void set_##field(const type* values) { std::memmove(field##_, values, sizeof(field##_)); } \
    type* get_##field() { return field##_; }                                                 \
    type field##_[count];

#define TILING_DATA_FIELD_DEF_STRUCT(type, field) type field;

#define END_TILING_DATA_DEF };

// Only the build of an operator package reads the registration.
#define REGISTER_TILING_DATA_CLASS(operatorType, name) static_assert(sizeof(name) != 0);
