#include "routine.h"

namespace ascrun {

Number RoundTo(Type type, Number value)
{
    uint64_t element = 0;
    Store(type, &value, 1, &element);
    Load(type, &element, 1, &value);
    return value;
}

void Routine::Allow(Type type, types::Set on2201, types::Set on3510) const
{
    RequireType(name_, type, on2201, on3510, site_);
}

void Routine::Require(bool condition, const char* what) const
{
    if (!condition) {
        Fault(site_, "%s: %s", name_, what);
    }
}

void Routine::RequireWholeBlocks(Type type, const Rows& rows) const
{
    Require(rows.stride * SizeOf(type) % BLOCK_BYTES == 0, "rows are misaligned: pad each to a multiple of 32 bytes");
}

Ranges Routine::RangesOf(Type type, const Rows& rows) const
{
    const int64_t limit = core_.chip.ubBytes;
    Require(rows.rows >= 0 && rows.columns >= 0 && rows.rows <= limit && rows.columns <= limit,
            "a count or shape is out of bounds: negative, or larger than the UB");
    Require(rows.stride >= rows.columns || rows.rows <= 1, "a row is longer than its padded length");
    return Strided(rows.rows, rows.columns * SizeOf(type), rows.stride * SizeOf(type));
}

Routine::Bytes Routine::ReadBytes(const char* role, const Local& place, Ranges ranges, uint32_t alignment)
{
    const Access& access = accesses_.emplace_back(role, place, false, std::move(ranges), alignment);
    results_.emplace_back();
    CheckAccess(name_, access, site_);
    Bytes bytes;
    for (const Range& range : access.ranges) {
        bytes.insert(bytes.end(), core_.ub + place.address + range.begin, core_.ub + place.address + range.end);
    }
    return bytes;
}

void Routine::WriteBytes(const char* role, const Local& place, Ranges ranges, Bytes bytes, uint32_t alignment)
{
    accesses_.emplace_back(role, place, true, std::move(ranges), alignment);
    results_.push_back(std::move(bytes));
}

Numbers Routine::Read(const char* role, const Operand& operand, const Rows& rows)
{
    Ranges ranges = RangesOf(operand.type, rows);
    if (operand.scalar != nullptr) {
        Number value = 0;
        Load(operand.type, operand.scalar, 1, &value);
        return Numbers(rows.Count(), value);
    }
    const Bytes bytes = ReadBytes(role, operand.place, std::move(ranges));
    Numbers values(rows.Count());
    Load(operand.type, bytes.data(), rows.Count(), values.data());
    return values;
}

Numbers Routine::ReadOr(const char* role, const Operand& operand, const Rows& rows, Number ifNull)
{
    return operand.isNull ? Numbers(rows.Count(), ifNull) : Read(role, operand, rows);
}

void Routine::WritePadded(const char* role, const Operand& operand, const Rows& rows, const Numbers& values)
{
    if (rows.stride != rows.columns) {
        Spoil("the padded result", operand.place, rows.rows * rows.stride * SizeOf(operand.type));
    }
    Write(role, operand, rows, values);
}

void Routine::Write(const char* role, const Operand& operand, const Rows& rows, const Numbers& values)
{
    if (operand.isNull) {
        return;
    }
    Ranges ranges = RangesOf(operand.type, rows);
    Bytes bytes(rows.Count() * SizeOf(operand.type));
    Store(operand.type, values.data(), rows.Count(), bytes.data());
    WriteBytes(role, operand.place, std::move(ranges), std::move(bytes));
}

void Routine::Spoil(const char* role, const Local& place, int64_t bytes)
{
    WriteBytes(role, place, Strided(1, bytes, 0), {});
}

void Routine::Finish(const Scratch& scratch)
{
    Spoil("sharedTmpBuffer", scratch.place, scratch.bytes);
    Issue(name_, PIPE_V, site_, accesses_);
    // Spoiled space first, since a result may lie in it.
    for (const bool spoiling : {true, false}) {
        for (size_t index = 0; index < accesses_.size(); ++index) {
            const Access& access = accesses_[index];
            const uint8_t* next = results_[index].data();
            if (!access.write || results_[index].empty() != spoiling) {
                continue;
            }
            for (const Range& range : access.ranges) {
                uint8_t* target = core_.ub + access.local.address + range.begin;
                if (spoiling) {
                    std::memset(target, FRESH_UB, range.end - range.begin);
                } else {
                    std::memcpy(target, next, range.end - range.begin);
                    next += range.end - range.begin;
                }
            }
        }
    }
}

} // namespace ascrun
