// A call whose operands are read whole before anything is written: the high-level API, and instructions that move
// elements about. It is checked and traced as one vector instruction.
#pragma once

#include <numeric>

#include "ascrun/high_level.h"
#include "numbers.h"

namespace ascrun {

// Holds every value of every element type exactly.
using Number = long double;
using Numbers = std::vector<Number>;

// Rounds to a type as Cast does.
Number Saturate(Number value, Type type, AscendC::RoundMode mode);

// Rounds to the nearest value of a floating-point type.
Number RoundTo(Type type, Number value);

// The order of a descending sort, in which NaN is greatest.
bool RanksBefore(Number a, Number b);

class Routine {
public:
    using Bytes = std::vector<uint8_t>;

    Routine(const char* name, Site site) : name_(name), site_(site), core_(RequireCore(name, site)) {}

    int Arch() const { return core_.chip.arch; }
    void Allow(Type type, types::Set on2201, types::Set on3510) const;
    void Require(bool condition, const char* what) const;
    void RequireWholeBlocks(Type type, const Rows& rows) const;

    // The bytes of the ranges, packed.
    Bytes ReadBytes(const char* role, const Local& place, Ranges ranges, uint32_t alignment = BLOCK_BYTES);
    void WriteBytes(const char* role, const Local& place, Ranges ranges, Bytes bytes, uint32_t alignment = BLOCK_BYTES);

    // A scalar operand gives its value for every element.
    Numbers Read(const char* role, const Operand& operand, const Rows& rows);
    Numbers ReadOr(const char* role, const Operand& operand, const Rows& rows, Number ifNull);

    // A null operand gets nothing. WritePadded also spoils the padding of each row.
    void Write(const char* role, const Operand& operand, const Rows& rows, const Numbers& values);
    void WritePadded(const char* role, const Operand& operand, const Rows& rows, const Numbers& values);

    // Space that CANN's implementation may leave anything in. A kernel that reads it afterwards must not pass here.
    void Spoil(const char* role, const Local& place, int64_t bytes);

    void Finish(const Scratch& scratch = {});

private:
    Ranges RangesOf(Type type, const Rows& rows) const;

    const char* name_;
    Site site_;
    Core& core_;
    Accesses accesses_;
    // One for each access: empty for a read, and for space that is spoiled.
    std::vector<Bytes> results_;
};

} // namespace ascrun
