// The problem that a high-level call is given, as its rules and its temporary-size function both see it.
// Host code may be C++11.
#pragma once

#include <cstdint>

namespace ascrun {

struct Workload {
    enum Option : uint32_t {
        REUSES_SOURCE = 1 << 0,
        BASIC_BLOCK = 1 << 1,
        LAST_AXIS = 1 << 2,
        // Power.
        SCALAR_SOURCE = 1 << 3,
        OF_INTEGERS = 1 << 4,
        // SoftMax's kin.
        FRONT = 1 << 5,
        UPDATES = 1 << 6,
        // TopK.
        GIVEN_INDICES = 1 << 7,
        SHORT_ROWS = 1 << 8,
        SMALLEST = 1 << 9,
        // The normalisations.
        GIVES_VARIANCE = 1 << 10,
        ONLY_OUTPUT = 1 << 11,
        // The mask of Select stays intact, and that of DropOut has padded rows.
        KEEPS_MASK = 1 << 12,
        PADDED_MASK = 1 << 13,
        HIGH_PRECISION = 1 << 14,
        WITHOUT_COUNT = 1 << 15,
        TRANSPOSED = 1 << 16,
        PADDED_ROWS = 1 << 17,
    };

    // `columns` is the length of a row with its padding. A function of each element has one row.
    Workload(int64_t rows, int64_t columns, int64_t elementBytes)
        : rows(rows), columns(columns), usedColumns(columns), elementBytes(elementBytes) {}

    Workload& With(Option option, bool isSet = true)
    {
        options |= isSet ? static_cast<uint32_t>(option) : 0;
        return *this;
    }

    Workload& Using(int64_t columnsOfEachRow)
    {
        usedColumns = columnsOfEachRow;
        return *this;
    }

    // The length and element size of a second operand: a mask's row, the scales, the sums, or what is broadcast.
    Workload& Beside(int64_t length, int64_t bytes)
    {
        otherLength = length;
        otherBytes = bytes;
        return *this;
    }

    Workload& WithScalar(double value)
    {
        scalar = value;
        return *this;
    }

    bool Has(Option option) const { return (options & option) != 0; }
    int64_t Count() const { return rows * columns; }

    int64_t rows;
    int64_t columns;
    int64_t usedColumns;
    int64_t elementBytes;
    int64_t otherLength = 0;
    int64_t otherBytes = 0;
    double scalar = 0;
    uint32_t options = 0;
};

// The bytes of scratch space that a call needs on CANN, and those beyond which it gets no faster.
struct ScratchSizes {
    int64_t least;
    int64_t most;
};

// Without an arch, it is that of the platform last named, or else the device's.
ScratchSizes ScratchOf(const char* call, const Workload& work, int arch = 0);

} // namespace ascrun
