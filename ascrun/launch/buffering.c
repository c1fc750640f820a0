/* Preloaded into the program. C holds stdout back in blocks when it goes to a file, and loses the last block in a
 * crash or a hang. So stdout starts line-buffered. A system call for each line would make a program that floods its
 * output several times slower, so such a program gets blocks again, and they are flushed however it ends. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

#define CALLS_BEFORE_BLOCKS 50000

/* The C library's own function, or that of the next library that wraps it. */
#define NEXT(name)                                                                                                     \
    ({                                                                                                                 \
        static __typeof__(&name) next;                                                                                 \
        next ? next : (next = dlsym(RTLD_NEXT, #name));                                                                \
    })

int __vfprintf_chk(FILE* stream, int flag, const char* format, va_list values);

static volatile sig_atomic_t inBlocks;

static void Flush(void)
{
    if (inBlocks && ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
}

static void FlushAndDie(int number)
{
    Flush();
    raise(number);
}

static void SwitchToBlocks(void)
{
    static char buffer[1 << 14];
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGTERM, SIGINT, SIGHUP};
    inBlocks = 1;
    pthread_atfork(Flush, NULL, NULL);
    for (size_t index = 0; index < sizeof(fatal) / sizeof(*fatal); ++index) {
        struct sigaction present, ours = {.sa_handler = FlushAndDie, .sa_flags = SA_RESETHAND | SA_NODEFER};
        if (sigaction(fatal[index], NULL, &present) == 0 && present.sa_handler == SIG_DFL) {
            sigaction(fatal[index], &ours, NULL);
        }
    }
    fflush(stdout);
    setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
}

static FILE* Counted(FILE* stream)
{
    static unsigned long calls;
    if (!inBlocks && stream == stdout && __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED) == CALLS_BEFORE_BLOCKS &&
        __flbf(stdout)) {
        SwitchToBlocks();
    }
    return stream;
}

__attribute__((constructor)) static void Start(void) { setvbuf(stdout, NULL, _IOLBF, 0); }

#define FORMATTED(call)                                                                                                \
    va_list values;                                                                                                    \
    va_start(values, format);                                                                                          \
    const int written = call;                                                                                          \
    va_end(values);                                                                                                    \
    return written

int printf(const char* format, ...) { FORMATTED(vfprintf(Counted(stdout), format, values)); }

int fprintf(FILE* stream, const char* format, ...) { FORMATTED(vfprintf(Counted(stream), format, values)); }

int __printf_chk(int flag, const char* format, ...) { FORMATTED(__vfprintf_chk(Counted(stdout), flag, format, values)); }

int __fprintf_chk(FILE* stream, int flag, const char* format, ...)
{
    FORMATTED(__vfprintf_chk(Counted(stream), flag, format, values));
}

int puts(const char* text)
{
    Counted(stdout);
    return NEXT(puts)(text);
}

int fputs(const char* text, FILE* stream) { return NEXT(fputs)(text, Counted(stream)); }

size_t fwrite(const void* data, size_t size, size_t count, FILE* stream)
{
    return NEXT(fwrite)(data, size, count, Counted(stream));
}

void _exit(int code)
{
    Flush();
    NEXT(_exit)(code);
    __builtin_unreachable();
}

void _Exit(int code) { _exit(code); }
