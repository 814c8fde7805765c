#include "leaks.h"

#include "../support/harness.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct holding list[MOST_HOLDINGS];

static size_t count_descriptors(void) {
    DIR *const folder = opendir("/proc/self/fd");
    REQUIRE(folder != NULL, "cannot list the descriptors");
    size_t count = 0;
    while (readdir(folder) != NULL) {
        count++;
    }
    closedir(folder);
    return count;
}

static size_t shared_bytes(void) {
    FILE *const maps = fopen("/proc/self/maps", "re");
    REQUIRE(maps != NULL, "cannot list the mappings");
    size_t bytes = 0;
    for (char line[512]; fgets(line, sizeof line, maps) != NULL;) {
        char *rest = NULL;
        const size_t start = strtoull(line, &rest, 16);
        bytes +=
            strstr(line, "memfd:communication") != NULL ? strtoull(rest + 1, NULL, 16) - start : 0;
    }
    (void)fclose(maps);
    return bytes;
}

static size_t gpu_bytes(void) {
    size_t bytes = 0;
    for (size_t i = holdings_list(list); i-- > 0;) {
        bytes += list[i].kind == HOLDING_GPU ? list[i].bytes : 0;
    }
    return bytes;
}

static void compare(size_t *usual, size_t found, bool learn, const char *what) {
    *usual = learn ? found : *usual;
    REQUIRE(found <= *usual, "%zu %s are held in place of %zu", found, what, *usual);
}

void leaks_check_running(struct remains *usual, bool learn) {
    compare(&usual->shared_bytes, shared_bytes(), learn, "bytes of shared memory");
    compare(&usual->gpu_bytes, gpu_bytes(), learn, "bytes of the GPU runtime's");
}

void leaks_require_none(struct remains *usual, bool learn) {
    static const char *const kinds[] = {"block", "thread", "UCX object", "GPU object"};
    compare(&usual->descriptors, count_descriptors(), learn, "descriptors");
    REQUIRE(holdings_mapped() == 0, "%" PRId64 " bytes are still mapped", holdings_mapped());
    bool matched[MOST_KEPT] = {false};
    usual->kept = learn ? 0 : usual->kept;
    for (size_t i = holdings_list(list); i-- > 0;) {
        if (learn && list[i].kind == HOLDING_BLOCK && usual->kept < MOST_KEPT) {
            usual->origins[usual->kept++] = list[i].origin;
        }
        size_t at = 0;
        while (at < usual->kept && (matched[at] || usual->origins[at] != list[i].origin)) {
            at++;
        }
        REQUIRE(at < usual->kept, "a %s of %zu bytes is left, from +%#" PRIxPTR,
                kinds[list[i].kind], list[i].bytes, list[i].origin);
        matched[at] = true;
    }
}
