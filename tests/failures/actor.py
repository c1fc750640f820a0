"""A program that does what its arguments say, one after another."""

from tests.machine import program
from tests.standins.tools import HOOK

_BODY = r"""
    for (int index = 1; index < argc; ++index) {
        char* value = strchr(argv[index], '=');
        if (value) *value++ = 0;
        const std::string verb = argv[index];
        if (verb == "say") puts(value);
        else if (verb == "right") PASS;
        else if (verb == "exit") return atoi(value);
        else if (verb == "crash") *(volatile int*)0 = 1;
        else if (verb == "plog") {
            const std::string folder = std::string(getenv("ASCEND_PROCESS_LOG_PATH")) + "/debug/plog";
            std::filesystem::create_directories(folder);
            FILE* log = fopen((folder + "/plog-7_20260302101112345.log").c_str(), "a");
            fprintf(log, "[ERROR] RUNTIME(7,demo):2026-03-02-10:11:12.345.678 [task.cc:92]7 Report:%s\n", value);
            fclose(log);
        } else if (value) launch(argv[index], value);
    }"""
_HEAD = HOOK + "#include <filesystem>\n#include <string>\n"
ACTOR = program(_BODY.replace("PASS", 'puts("test pass!")'), _HEAD)
WITHOUT_CHECK = program(_BODY.replace("PASS", "(void)0"), _HEAD)
LAUNCH_LINE = next(number for number, line in enumerate(ACTOR.splitlines(), 1) if "launch(argv" in line)
