#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace ascrun {

// The latest value that was assigned to each byte of an address space.
template <typename Value>
class Spans {
public:
    void Assign(int64_t begin, int64_t end, const Value& value)
    {
        SplitAt(begin);
        SplitAt(end);
        const auto next = spans_.erase(spans_.lower_bound(begin), spans_.lower_bound(end));
        spans_.emplace_hint(next, begin, Span{end, value});
    }

    // Calls visit(begin, end, value) for each assigned part of a range.
    template <typename Visit>
    void Each(int64_t begin, int64_t end, Visit visit) const
    {
        auto span = spans_.upper_bound(begin);
        if (span != spans_.begin() && std::prev(span)->second.end > begin) {
            --span;
        }
        for (; span != spans_.end() && span->first < end; ++span) {
            visit(std::max(begin, span->first), std::min(end, span->second.end), span->second.value);
        }
    }

private:
    struct Span {
        int64_t end;
        Value value;
    };

    void SplitAt(int64_t at)
    {
        const auto next = spans_.lower_bound(at);
        if (next != spans_.begin() && std::prev(next)->second.end > at) {
            Span& whole = std::prev(next)->second;
            spans_.emplace_hint(next, at, whole);
            whole.end = at;
        }
    }

    std::map<int64_t, Span> spans_;
};

} // namespace ascrun
