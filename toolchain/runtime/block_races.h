// Cores that use the same global memory with nothing to order them. Cores take turns here, so the result is always the
// same; on the chip it depends on which is first.
#pragma once

#include <unordered_map>

#include "core.h"
#include "spans.h"

namespace ascrun {

class BlockRaces {
public:
    void Check(const Core& core, const char* name, pipe_t pipe, Site site, const Accesses& accesses);

    // Storing the same bytes again is harmless, so a write is judged once it has happened, by the next Settle.
    void FaultIfChanged(const uint8_t* address, int64_t bytes, Site site, std::string message);
    void Settle();

    // After it has waited for any other core, a core counts as later than everything so far. That can miss a race, but
    // never invents one.
    void NoteWait(const Core& core) { lastWait_[core.index] = now_; }

    // What a core reads in a polling loop is meant to be overwritten.
    void NotePolling(const Core& core) { pollers_.insert(core.index); }

private:
    struct Use {
        uint64_t time;
        int64_t core;
        int64_t block;
        const char* name;
        Site site;
        bool isAtomic;
    };

    struct Overwrite {
        const uint8_t* address;
        std::vector<uint8_t> before;
        Site site;
        std::string message;
    };

    // A store of the scalar unit, which goes through the core's own cache.
    struct CachedStore {
        const uint8_t* address;
        size_t bytes;
        uint64_t before;
        Use use;
        std::optional<Use> rival;
    };

    bool IsUnordered(const Use& earlier, const Core& core) const;
    void CheckRead(const Core& core, const Use& use, bool isScalar, int64_t begin, int64_t end);
    void CheckWrite(const Core& core, const Use& use, int64_t begin, int64_t end);
    void NoteCachedStore(const Core& core, const Use& use, int64_t begin, int64_t end);
    void SettleCachedStore();

    uint64_t now_ = 0;
    std::map<int64_t, uint64_t> lastWait_;
    std::set<int64_t> pollers_;
    Spans<Use> writes_;
    Spans<Use> reads_;
    std::vector<Overwrite> unsettled_;
    std::optional<CachedStore> cachedStore_;
    // The last scalar store that changed each cache line.
    std::unordered_map<uintptr_t, Use> changedLines_;
};

} // namespace ascrun
