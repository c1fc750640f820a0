#include "overlap.h"

#include "spans.h"

namespace ascrun {
namespace {

// Some bytes of the UB.
class ByteSet {
public:
    void Add(const Local& place, const Ranges& ranges)
    {
        for (const Range& range : ranges) {
            spans_.Assign(place.address + range.begin, place.address + range.end, true);
        }
    }

    bool Meets(const Local& place, const Ranges& ranges) const
    {
        bool meets = false;
        for (const Range& range : ranges) {
            spans_.Each(place.address + range.begin, place.address + range.end,
                        [&](int64_t, int64_t, bool) { meets = true; });
        }
        return meets;
    }

private:
    Spans<bool> spans_;
};

bool BuffersMeet(const Local& a, const Local& b) { return a.address < b.end && b.address < a.end; }

bool AreEqual(const Local& a, const Ranges& ofA, const Local& b, const Ranges& ofB)
{
    return std::equal(ofA.begin(), ofA.end(), ofB.begin(), ofB.end(), [&](const Range& x, const Range& y) {
        return a.address + x.begin == b.address + y.begin && a.address + x.end == b.address + y.end;
    });
}

} // namespace

void CheckOverlap(const char* name, Sharing sharing, const Lanes& lanes, const Operand& dst, const char* role,
                  const Operand& src, Site site)
{
    if (src.scalar != nullptr || !BuffersMeet(dst.place, src.place)) {
        return;
    }
    // The usual cases need no walk through the repeats: in place, or two stretches that do not meet.
    const Ranges allOfDst = lanes.Footprint(dst);
    const Ranges allOfSrc = lanes.Footprint(src);
    if (allOfDst.size() == 1 && allOfSrc.size() == 1 &&
        (AreEqual(dst.place, allOfDst, src.place, allOfSrc) ||
         dst.place.address + allOfDst[0].end <= src.place.address + allOfSrc[0].begin ||
         src.place.address + allOfSrc[0].end <= dst.place.address + allOfDst[0].begin)) {
        return;
    }
    ByteSet earlier;
    for (int64_t repeat = 0; repeat < lanes.Repeats(); ++repeat) {
        const Ranges written = lanes.Footprint(dst, repeat);
        const Ranges read = lanes.Footprint(src, repeat);
        if (earlier.Meets(src.place, read)) {
            Fault(site, "%s: dst and %s overlap, so that repeat %ld reads what an earlier repeat writes", name, role,
                  repeat);
        }
        earlier.Add(dst.place, written);
        if (sharing == Sharing::SAME_OR_APART && earlier.Meets(src.place, read) &&
            !AreEqual(dst.place, written, src.place, read)) {
            Fault(site, "%s: dst and %s overlap in part; within a repeat they must be the same bytes, or apart", name,
                  role);
        }
    }
}

void RequireApart(const char* name, const Access& dst, const Access& src, Site site)
{
    if (!BuffersMeet(dst.local, src.local)) {
        return;
    }
    ByteSet written;
    written.Add(dst.local, dst.ranges);
    if (written.Meets(src.local, src.ranges)) {
        Fault(site, "%s: %s and %s overlap, which this call does not allow", name, dst.role, src.role);
    }
}

} // namespace ascrun
