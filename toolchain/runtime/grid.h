// One launch in progress. As many blocks as the chip has cores for are under way at once, and the rest queue. They take
// turns: a core runs until it ends or must wait, so a run is repeatable and a deadlock is seen at once. Only a core
// that starts while another waits needs a thread of its own.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "block_races.h"
#include "rules.h"
#include "trace.h"

namespace ascrun {

class Grid {
public:
    Grid(const LaunchConfig& launch, void (*body)(void*), void* context)
        : launch_(launch), body_(body), context_(context) {}

    void Run();

    // The first core of a launch learns from the kernel how many cores a block has.
    void Declare(Core& core, int64_t cubes, int64_t vectors, bool isInferred, Site site);
    int64_t CubesPerBlock() const { return cubes_; }
    int64_t VectorsPerBlock() const { return vectors_; }
    int64_t CoresPerBlock() const { return cubes_ + vectors_; }
    bool HasSeveralCoresAtOnce() const { return std::min(launch_.blocks, BlocksAtOnce()) * CoresPerBlock() > 1; }
    std::string NameOf(const Core& core) const;

    // Lets other cores run until `ready`, and faults if it never can be.
    void Wait(Core& core, const char* name, Site site, const std::function<bool()>& ready);
    void YieldIfPolling(Core& core, const char* name, Site site, const Accesses& accesses);

    // What the calls that synchronise cores have counted, by call, core and id.
    std::map<std::array<int64_t, 3>, int64_t> counters;
    const bool isOperator = OperatorLaunch::IsUnderWay();
    bool isVectorOnly = false;
    // SetKernelMode has chosen them, and the kernel's own type does not count.
    bool hasFixedCores = false;
    uint8_t* systemWorkspace = nullptr;
    BlockRaces races;
    LaunchTotals totals;

private:
    struct Waiter {
        Core& core;
        const char* name;
        Site site;
        const std::function<bool()>& ready;
        bool hasTurn = false;
        std::condition_variable turn = {};
    };

    bool CanStart() const;
    int64_t BlocksAtOnce() const;
    void Work();
    void RunCore(int64_t index, uint8_t* ub);
    void Place(Core& core) const;
    void PassTurn();
    [[noreturn]] void ReportDeadlock() const;

    const LaunchConfig& launch_;
    void (*body_)(void*);
    void* context_;
    int64_t cubes_ = 0;
    int64_t vectors_ = 1;
    bool isDeclared_ = false;
    int64_t started_ = 0;
    int64_t ended_ = 0;
    uint64_t fruitlessReads_ = 0;

    std::mutex mutex_;
    std::list<Waiter*> waiters_;
    std::list<std::thread> threads_;
    std::vector<std::thread::id> idleThreads_;
    bool isDone_ = false;
    std::condition_variable done_;
};

} // namespace ascrun
