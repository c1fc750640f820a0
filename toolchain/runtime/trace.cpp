// Each block is a process of the trace and each pipe a thread. Time counts instructions, one step each: it shows their
// order and nothing about speed. The file is valid JSON after every block, so it also outlives a crash.
#include "trace.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <mutex>

#include "grid.h"

namespace ascrun {
namespace {

constexpr uint64_t MAX_STEPS_PER_BLOCK = 10000;
constexpr off_t MAX_TRACE_BYTES = 32 << 20;
constexpr int KERNEL_THREAD = 100;

bool tracing = false;

struct TraceFile {
    std::mutex mutex;
    bool tried = false;
    std::atomic<bool> full{false};
    int descriptor = -1;
    off_t end = 0;
    std::atomic<uint64_t> launchStart{0};
    uint64_t latest = 0;
};

TraceFile traceFile;

// The length of the UTF-8 sequence at `text`, or 0 if it is not a valid one.
int Utf8Length(const unsigned char* text)
{
    const int length = text[0] > 0xF4 ? 0 : text[0] >= 0xF0 ? 4 : text[0] >= 0xE0 ? 3 : text[0] >= 0xC2 ? 2 : 0;
    uint32_t point = text[0] & (0x7F >> length);
    for (int index = 1; index < length; ++index) {
        if ((text[index] & 0xC0) != 0x80) {
            return 0;
        }
        point = point << 6 | (text[index] & 0x3F);
    }
    const bool overlong = point < (length == 4 ? 0x10000U : length == 3 ? 0x800U : 0x80U);
    return overlong || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF) ? 0 : length;
}

std::string Quote(const char* text)
{
    std::string quoted = "\"";
    for (auto* at = reinterpret_cast<const unsigned char*>(text); *at != 0;) {
        const int length = *at < 0x80 ? 1 : Utf8Length(at);
        if (length == 0 || *at < 0x20 || *at == '"' || *at == '\\') {
            quoted += Format("\\u%04x", length == 0 ? 0xFFFD : *at);
        } else {
            quoted.append(reinterpret_cast<const char*>(at), length);
        }
        at += std::max(length, 1);
    }
    return quoted + '"';
}

std::string Slice(const char* name, const char* category, int64_t block, int thread, uint64_t start, uint64_t steps,
                  const std::string& arguments)
{
    return ",\n{\"ph\":\"X\",\"name\":" + Quote(name) +
           Format(",\"cat\":\"%s\",\"pid\":%ld,\"tid\":%ld,\"ts\":%lu,\"dur\":%lu,\"args\":{", category, block + 1,
                  (block + 1) * 1000 + thread, start, steps) +
           arguments + "}}";
}

std::string Label(const char* kind, int64_t block, int thread, const std::string& name)
{
    return Format(",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%ld,\"tid\":%ld,\"args\":{\"name\":\"%s\"}}", kind,
                  block + 1, (block + 1) * 1000 + thread, name.c_str());
}

std::string SourceOf(Site site) { return "\"source\":" + Quote(Format("%s:%d", site.file, site.line).c_str()); }

std::string CountsObject(const std::map<std::string, uint64_t>& counts)
{
    std::string members;
    for (const auto& [name, count] : counts) {
        members += (members.empty() ? "" : ",") + Quote(name.c_str()) + Format(":%lu", count);
    }
    return "{" + members + "}";
}

void AppendToTrace(const std::string& events)
{
    const std::string text = events + "\n]}\n";
    if (pwrite(traceFile.descriptor, text.data(), text.size(), traceFile.end) != static_cast<ssize_t>(text.size())) {
        Warn(NO_SITE, "the trace is incomplete: it could not be written");
        traceFile.full = true;
    }
    traceFile.end += events.size();
}

bool OpenTrace()
{
    if (!traceFile.tried) {
        traceFile.tried = true;
        const char* chosen = std::getenv("CAMODEL_LOG_PATH");
        const std::string path = std::string(chosen != nullptr && *chosen != '\0' ? chosen : "sim_log") + "/trace.json";
        for (size_t slash = path.find('/', 1); slash != std::string::npos; slash = path.find('/', slash + 1)) {
            mkdir(path.substr(0, slash).c_str(), 0777);
        }
        traceFile.descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        if (traceFile.descriptor < 0) {
            Warn(NO_SITE, "no trace is written: %s: %s", path.c_str(), std::strerror(errno));
            return false;
        }
        AppendToTrace("{\"otherData\":{\"toolchain\":\"bundled\",\"time\":\"one step per instruction, not cycles\"},\n"
                      "\"traceEvents\":[\n"
                      "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,\"args\":{\"name\":\"block 0\"}}");
    }
    return traceFile.descriptor >= 0;
}

} // namespace

bool IsTracing() { return tracing; }

void TraceInstruction(Core& core, const char* name, pipe_t pipe, Site site, const Accesses& accesses)
{
    LaunchTotals& totals = core.grid.totals;
    ++totals.byName[std::string(name, std::strcspn(name, "<("))];
    ++totals.byPipe[PipeName(pipe)];
    for (const Access& access : accesses) {
        (access.write ? totals.gmWritten : totals.gmRead) += access.inUb ? 0 : access.Bytes();
    }
    if (core.steps++ >= MAX_STEPS_PER_BLOCK || traceFile.full) {
        return;
    }
    std::string arguments = SourceOf(site);
    for (const Access& access : accesses) {
        if (!access.ranges.empty()) {
            const std::string place = access.inUb ? Format("UB %ld", access.Address() + access.ranges[0].begin) : "GM";
            arguments += Format(",\"%s\":\"%s, %ld bytes\"", access.role, place.c_str(), access.Bytes());
        }
    }
    core.trace += Slice(name, PipeName(pipe), core.index, pipe, traceFile.launchStart + core.steps - 1, 1, arguments);
}

void TraceBlock(Core& core, const char* fault)
{
    const std::lock_guard<std::mutex> lock(traceFile.mutex);
    if (!OpenTrace() || (traceFile.full && fault == nullptr)) {
        return;
    }
    const uint64_t recorded = traceFile.full ? 0 : std::min(core.steps, MAX_STEPS_PER_BLOCK);
    const uint64_t end = traceFile.launchStart + std::max<uint64_t>(recorded, 1);
    traceFile.latest = std::max(traceFile.latest, end);

    std::string events = Label("process", core.index, 0, core.grid.NameOf(core));
    events += Label("thread", core.index, KERNEL_THREAD, "kernel");
    for (const pipe_t pipe : {PIPE_S, PIPE_V, PIPE_M, PIPE_MTE2, PIPE_MTE3, PIPE_ALL}) {
        events += Label("thread", core.index, pipe, Format("PIPE_%s", PipeName(pipe)));
    }
    events += Slice(core.launch.kernel, "kernel", core.index, KERNEL_THREAD, traceFile.launchStart,
                    end - traceFile.launchStart,
                    SourceOf(core.launch.site) +
                        Format(",\"instructions\":%lu,\"omitted\":%lu", core.steps, core.steps - recorded));
    events += core.trace;
    if (fault != nullptr) {
        events += Slice("fault", "fault", core.index, KERNEL_THREAD, end, 1, "\"message\":" + Quote(fault));
    } else if (traceFile.end + static_cast<off_t>(events.size()) > MAX_TRACE_BYTES) {
        events = Slice("trace is full", "limit", core.index, KERNEL_THREAD, traceFile.launchStart, 1, "");
        traceFile.full = true;
        Warn(NO_SITE, "the trace has reached its limit of %ld MB, and omits the later blocks", MAX_TRACE_BYTES >> 20);
    }
    AppendToTrace(events);
}

void TraceStartOfLaunch()
{
    const std::lock_guard<std::mutex> lock(traceFile.mutex);
    // Opened now, so that a crash in the first block leaves no trace of an earlier run.
    OpenTrace();
    traceFile.launchStart = traceFile.latest == 0 ? 0 : traceFile.latest + 1;
}

void TraceEndOfLaunch(const LaunchConfig& launch, const LaunchTotals& totals)
{
    const std::lock_guard<std::mutex> lock(traceFile.mutex);
    if (OpenTrace()) {
        AppendToTrace(",\n{\"ph\":\"i\",\"s\":\"g\",\"name\":" + Quote(launch.kernel) +
                      Format(",\"cat\":\"launch\",\"pid\":1,\"ts\":%lu,\"args\":{", traceFile.launchStart.load()) +
                      SourceOf(launch.site) +
                      Format(",\"blocks\":%ld,\"gm_bytes_read\":%lu,\"gm_bytes_written\":%lu,\"peak_ub_bytes\":%ld,"
                             "\"ub_bytes\":%u",
                             launch.blocks, totals.gmRead, totals.gmWritten, totals.peakUb, CurrentChip().ubBytes) +
                      ",\"instructions\":" + CountsObject(totals.byName) + ",\"pipes\":" + CountsObject(totals.byPipe) +
                      "}}");
    }
}

void TraceHostFault(const char* fault)
{
    const std::lock_guard<std::mutex> lock(traceFile.mutex);
    if (OpenTrace()) {
        AppendToTrace(Slice("fault", "fault", 0, KERNEL_THREAD, traceFile.latest, 1, "\"message\":" + Quote(fault)));
    }
}

} // namespace ascrun

void AscrunEnableSim() { ascrun::tracing = true; }
