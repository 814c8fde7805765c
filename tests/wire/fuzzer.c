/* libFuzzer's entry points. The seeds are written to the folder that the last argument names. */
#include "target.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t bytes);

static const char *folder;

static void write_seed(const uint8_t *input, size_t bytes) {
    static unsigned count;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/seed-%u", folder, count++);
    FILE *const file = fopen(path, "we");
    if (file == NULL || fwrite(input, 1, bytes, file) != bytes || fclose(file) != 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    struct stat facts;
    folder = (*argv)[*argc - 1];
    target_open();
    if (stat(folder, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        target_seeds(write_seed);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t bytes) {
    target_run(input, bytes);
    return 0;
}
