// Errors and warnings.
#include <unistd.h>

#include <cstdarg>
#include <mutex>

#include "core.h"
#include "trace.h"

namespace ascrun {
namespace {

constexpr int UNSUPPORTED_EXIT_CODE = 69;
constexpr int FAULT_EXIT_CODE = 70;

// Never unlocked: of several threads that fail, the first speaks and ends the process.
std::recursive_mutex firstFailure;

std::string FormatList(const char* format, va_list values)
{
    char text[2048];
    std::vsnprintf(text, sizeof(text), format, values);
    return text;
}

std::string Locate(std::string message, Site site)
{
    if (const Core* core = RunningCore()) {
        message += Format(", in kernel %s, block %ld", core->launch.kernel, core->block);
    }
    if (site.file != nullptr) {
        message += Format(", at %s:%d", site.file, site.line);
    }
    return message;
}

void Report(const char* severity, const std::string& message)
{
    std::cout.flush();
    std::fflush(stdout);
    std::fprintf(stderr, "[bundled] %s: %s\n", severity, message.c_str());
    std::fflush(stderr);
}

} // namespace

std::string Format(const char* format, ...)
{
    va_list values;
    va_start(values, format);
    std::string text = FormatList(format, values);
    va_end(values);
    return text;
}

void Fault(Site site, const char* format, ...)
{
    firstFailure.lock();
    va_list values;
    va_start(values, format);
    const std::string message = Locate(FormatList(format, values), site);
    va_end(values);
    Report("error", message);
    if (IsTracing()) {
        RunningCore() != nullptr ? TraceBlock(*RunningCore(), message.c_str()) : TraceHostFault(message.c_str());
    }
    // Not exit(): the program's exit handlers could print a verdict, or change the code.
    _exit(FAULT_EXIT_CODE);
}

void Unsupported(const char* names)
{
    firstFailure.lock();
    Report("needs real CANN", names);
    _exit(UNSUPPORTED_EXIT_CODE);
}

void Warn(Site site, const char* format, ...)
{
    struct Given {
        const char* format;
        Site site;
    };
    static std::mutex mutex;
    static auto& given = *new std::vector<Given>;
    const std::lock_guard<std::mutex> lock(mutex);
    for (const Given& each : given) {
        if (each.format == format && each.site.file == site.file && each.site.line == site.line) {
            return;
        }
    }
    given.push_back({format, site});

    va_list values;
    va_start(values, format);
    Report("warning", Locate(FormatList(format, values), site));
    va_end(values);
}

} // namespace ascrun
