#include "harness.h"

#include "backend.h"
#include "measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void harness_report_time(const struct task *task, const char *label, double seconds) {
    printf("time %s %s %.4f\n", task->key, label, seconds * 1e9);
}

void harness_report_count(const struct task *task, const char *label, size_t count) {
    printf("count %s %s %zu\n", task->key, label, count);
}

void harness_report_route(const struct task *task, const char *route) {
    if (route) {
        printf("route %s %s\n", task->key, route);
    }
}

void harness_fail(const char *subject, const char *problem) {
    fprintf(stderr, "%s: %s\n", subject, problem);
    backend_abort();
}

void harness_verify(const struct task *task, bool right) {
    if (!right) {
        harness_fail(task->key, "wrong data arrived");
    }
}

void *harness_allocate(size_t bytes) {
    void *const memory =
        aligned_alloc(PAGE_BYTES, (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES);
    if (!memory) {
        harness_fail("aligned_alloc", "out of memory");
    }
    return memory;
}

static const struct workload *find(const struct workload list[], const char *name, size_t length) {
    for (const struct workload *workload = list; workload->name; workload++) {
        if (strlen(workload->name) == length && strncmp(workload->name, name, length) == 0) {
            return workload;
        }
    }
    return NULL;
}

static void run(struct task task, const struct workload *const lists[], int fewest_processes) {
    const size_t length = strcspn(task.key, ":");
    const struct workload *workload = NULL;
    for (size_t index = 0; lists[index] && !workload; index++) {
        workload = find(lists[index], task.key, length);
    }
    if (!workload || task.key[length] != ':') {
        harness_fail(task.key, "no such workload");
    }
    task.bytes = strtoull(task.key + length + 1, NULL, 10);
    if (task.bytes < sizeof(long) || (task.bytes & (task.bytes - 1)) != 0) {
        harness_fail(task.key, "the size must be a power of two, and a word or more");
    }
    if (backend_size() < fewest_processes) {
        harness_fail(task.key, "needs more processes");
    }
    workload->run(&task);
    printf("done %s\n", task.key);
}

int harness_main(int argc, char *argv[], const struct workload *const lists[],
                 void (*prepare)(void), int fewest_processes) {
    struct task task = {.began = measure_now(), .seconds = argc > 1 ? strtod(argv[1], NULL) : 0};
    if (!(task.seconds > 0)) {
        fprintf(stderr, "usage: %s SECONDS [WORKLOAD:BYTES]...\n", argv[0]);
        return EXIT_FAILURE;
    }
    /* Results must be out before a later workload, or a peer's finalize, can crash. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    backend_init();
    if (prepare) {
        prepare();
    }
    for (int index = 2; index < argc; index++) {
        task.key = argv[index];
        run(task, lists, fewest_processes);
    }
    backend_finalize();
    return EXIT_SUCCESS;
}
