#include "stage.h"

#include "../support/harness.h"
#include "../support/system.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct stage *stage;
int stage_rank;

struct seat {
    int rank;
    int size;
    uint64_t rounds;
};

void stage_open(const char *path) {
    const int fd = open(path, O_RDWR | O_CLOEXEC);
    REQUIRE(fd >= 0 && ftruncate(fd, sizeof *stage) == 0, "cannot use %s", path);
    stage = mmap(NULL, sizeof *stage, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    REQUIRE(stage != MAP_FAILED, "cannot map %s", path);
    close(fd);
}

static void arrive(uint64_t *arrivals, uint64_t count) {
    __atomic_fetch_add(arrivals, 1, __ATOMIC_RELEASE);
    system_await(arrivals, count);
}

void stage_meet(enum meeting meeting, int count) {
    arrive(&stage->arrivals[meeting], (uint64_t)count);
}

void stage_set(uint64_t *flag) {
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
}

static int exchange(const void *mine, void *all, size_t bytes_each, void *context) {
    struct seat *const seat = context;
    REQUIRE(bytes_each <= MOST_CARD_BYTES, "a card has %zu bytes", bytes_each);
    memcpy(stage->cards[seat->rank], mine, bytes_each);
    arrive(&stage->exchanges, ++seat->rounds * (uint64_t)seat->size);
    for (int rank = 0; rank < seat->size; rank++) {
        memcpy((char *)all + (size_t)rank * bytes_each, stage->cards[rank], bytes_each);
    }
    arrive(&stage->exchanges, ++seat->rounds * (uint64_t)seat->size);
    return 0;
}

void stage_fork_job(int count) {
    pid_t children[MOST_LOCALES];
    REQUIRE(count <= MOST_LOCALES, "at most %d locales", MOST_LOCALES);
    for (int rank = 0; rank < count; rank++) {
        children[rank] = fork();
        REQUIRE(children[rank] >= 0, "cannot fork");
        if (children[rank] == 0) {
            stage_rank = rank;
            REQUIRE_OK(comm_init_with(rank, count, exchange, &(struct seat){rank, count, 0}));
            return;
        }
    }
    for (int rank = 0; rank < count; rank++) {
        siginfo_t end;
        REQUIRE(waitid(P_PID, (id_t)children[rank], &end, WEXITED | WNOWAIT) == 0, "cannot wait");
        REQUIRE(end.si_code == CLD_EXITED || end.si_status == SIGKILL, "locale %d got signal %d",
                rank, end.si_status);
    }
    while (wait(NULL) > 0) {
    }
    exit(EXIT_SUCCESS);
}
