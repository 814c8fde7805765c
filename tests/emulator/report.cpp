#include "report.h"

#include "block.h"

#include <algorithm>
#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <mutex>
#include <spawn.h>
#include <string>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

namespace emulator {
namespace {

/* Never released, so that only the first failure is printed. */
std::recursive_mutex reporting;

bool run_to_standard_error(std::vector<std::string> words) {
    std::vector<char *> arguments(words.size() + 1);
    for (size_t i = 0; i < words.size(); i++) {
        arguments[i] = words[i].data();
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child = 0;
    int status = 1;
    if (posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0) {
        waitpid(child, &status, 0);
    }
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

void print_place(const place &where) {
    Dl_info symbol;
    link_map *module = nullptr;
    if (where.depth <= 2 || dladdr1(reinterpret_cast<void *>(where.path[where.depth - 1]), &symbol,
                                    reinterpret_cast<void **>(&module), RTLD_DL_LINKMAP) == 0) {
        return;
    }
    const std::string file =
        module->l_name[0] != '\0' ? module->l_name : "/proc/" + std::to_string(getpid()) + "/exe";
    std::vector<std::string> words = {"addr2line", "-Cfips", "-e", file};
    const size_t options = words.size();
    /* The two outermost calls only hand the kernel its arguments. */
    for (uint32_t i = 0; i + 2 < where.depth; i++) {
        char offset[24];
        std::snprintf(offset, sizeof offset, "%#" PRIxPTR, where.path[i] - 1 - module->l_addr);
        words.emplace_back(offset);
    }
    if (!run_to_standard_error(words)) {
        for (size_t i = options; i < words.size(); i++) {
            std::fprintf(stderr, "%s+%s\n", symbol.dli_fname, words[i].c_str());
        }
    }
}

void print_heading(const char *message) {
    reporting.lock();
    std::fprintf(stderr, "emulator, process %d, block (%u, %u, %u): %s\n", getpid(), blockIdx.x,
                 blockIdx.y, blockIdx.z, message);
}

} // namespace

void stop(const char *format, ...) {
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_heading(message);
    lane *const failed = running_lane;
    running_lane = nullptr;
    if (failed != nullptr) {
        /* The emulator's frames come first, and are left out. */
        const span own_code = segment_around(reinterpret_cast<uintptr_t>(&print_heading));
        const auto *running = static_cast<const frame *>(__builtin_frame_address(0));
        while (own_code.holds(running->return_address)) {
            running = running->caller;
        }
        failed->where.set(running->return_address, running->caller);
        std::fprintf(stderr, "-- thread %u is in\n", failed->thread);
        print_place(failed->where);
    }
    std::abort();
}

void report_hang(const char *reason) {
    print_heading((std::string("hang: ") + reason).c_str());
    std::vector<uint64_t> printed;
    for (uint32_t i = 0; i < own_block->wave_count; i++) {
        const wave &stuck = own_block->waves[i];
        for (uint32_t k = stuck.group_count; k-- > 0;) {
            const place &where = stuck.first_of(stuck.groups[k]).where;
            const bool seen =
                std::find(printed.begin(), printed.end(), where.digest) != printed.end();
            std::fprintf(stderr, "-- wave %u, lanes %#018" PRIx64 ", at place %04x%s\n", i,
                         stuck.groups[k], static_cast<uint16_t>(where.digest), seen ? "" : ":");
            if (!seen) {
                print_place(where);
                printed.push_back(where.digest);
            }
        }
    }
    std::abort();
}

} // namespace emulator
