#pragma once

namespace ascrun {

// A line of the user's program. As a default argument, Here() is the line of the call.
struct Site {
    static constexpr Site Here(const char* file = __builtin_FILE(), int line = __builtin_LINE())
    {
        return Site(file, line);
    }

    constexpr explicit Site(const char* file, int line) : file(file), line(line) {}

    const char* file;
    int line;
};

// Prints one `[bundled] error: ` line and ends the process with exit code 70.
[[noreturn]] void Fault(Site site, const char* format, ...) __attribute__((format(printf, 2, 3)));

// Prints a `[bundled] warning: ` line, once for each format and site.
void Warn(Site site, const char* format, ...) __attribute__((format(printf, 2, 3)));

// Prints one `[bundled] needs real CANN: ` line and ends the process with exit code 69.
[[noreturn]] void Unsupported(const char* names);

} // namespace ascrun

// The last parameter of every call that can fault.
#define ASCRUN_SITE ::ascrun::Site site = ::ascrun::Site::Here()
