"""A stand-in for CANN's cpu mode, with its faults: the program ignores a dead core, npuchk speaks only in its logs,
and an allocation is a file in /tmp that a signal leaves behind.

`cores("ok,abort")` in a test's program launches one core for each word, which says what becomes of that core.
"""

import subprocess

from tests.standins.cann import write

_LIBRARY = r"""
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <execinfo.h>
#include <sstream>
#include <string>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

static int self;
static FILE* trace;

static void Caught(int number) {
    printf("[ERROR][CORE_%d][pid %d] error happened! ========= \n", self, getpid());
    printf("%s catched, backtrace info:\n[#0] 0x1: ?? ??:0\n\n",
           number == SIGABRT ? "SIGABRT Signal (Abort Signal from abort)"
                             : "SIGSEGV Signal (Invalid memory reference)");
    exit(1);
}

void Instruction(const std::string& fate) {
    fputs("### vadd((__ubuf__ half*)0x800, (uint8_t)1);\n", trace);
    if (fate == "abort") {
        puts("[ERROR]Failed to check dst tensor size in Add, it needs 512 bytes and has 256.");
        puts("[ERROR][Block_0][add_impl.h:40][AddImpl][77] check vadd instr failed");
        abort();
    }
    if (fate == "segv") raise(SIGSEGV);
    if (fate == "killed") raise(SIGKILL);
    if (fate == "hang") pause();
    if (fate == "throw") { puts("[NPUCHECK ERROR]: a flag is never waited for"); exit(-1); }
    if (fate.rfind("Error", 0) != 0) return;
    fprintf(trace, "[V] [%s] on read 0x7f328c11b010 0x800B\n######## BackTrace ########\n", fate.c_str());
    void* frames[16];
    const int depth = backtrace(frames, 16);
    char** names = backtrace_symbols(frames, depth);
    for (int index = 0; index < depth; ++index) fprintf(trace, "  %s\n", names[index]);
    fputs("\n", trace);
}

void Launch(const char* fates, void (*kernel)(const std::string&)) {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const std::string memory = getenv("ASCRUN_SYSROOT") + std::string("/tmp/tmpfile_") +
        std::to_string(now.tv_sec * 1000 + now.tv_nsec / 1000000) + "_" + std::to_string(getpid());
    fclose(fopen(memory.c_str(), "w"));
    fclose(fopen("stub_reg.log", "w"));
    for (const char* folder : {"npuchk", "cceprint"}) mkdir(folder, 0750);
    fclose(fopen("cceprint/add_0.cce", "w"));
    fflush(stdout);
    std::vector<int> pids;
    std::istringstream words(fates);
    for (std::string fate; getline(words, fate, ','); ++self) {
        pids.push_back(fork());
        if (pids.back() != 0) continue;
        signal(SIGABRT, Caught);
        signal(SIGSEGV, Caught);
        trace = fopen(("npuchk/add_" + std::to_string(self) + "_0_vec_npuchk.log").c_str(), "w");
        kernel(fate);
        exit(0);
    }
    self = 0;
    for (size_t index = 0; index < pids.size(); ++index) {
        int status;
        waitpid(pids[index], &status, 0);
        if (status == 0) printf("[SUCCESS][CORE_%zu][pid %d] exit success!\n", index, pids[index]);
    }
    remove(memory.c_str());
}
"""

# A fate that starts with a + is met inside the function by which Matmul talks to its cube core.
KERNEL = r"""
#include <string>
void Instruction(const std::string& fate);
void Launch(const char* fates, void (*kernel)(const std::string&));
static void PostMessage(const std::string& fate) { Instruction(fate); }
static void Kernel(const std::string& fate) {
    if (fate[0] == '+') return PostMessage(fate.substr(1));
    Instruction(fate);  // the kernel's line
}
#define cores(fates) Launch(fates, Kernel)
"""


def install(machine):
    (machine.sysroot / "tmp").mkdir(exist_ok=True)
    write(source := machine.folder / "cpudebug.cpp", _LIBRARY)
    subprocess.run(["g++", "-shared", "-fPIC", "-o", machine.cann / "lib64/libcpudebug.so", source], check=True)
