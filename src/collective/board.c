#include "collective/board.h"

#include "base/status.h"
#include "memory/segment.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>

/* A board in this locale's segment. Slower members may read it after this one has quit. */
struct board_lease {
    LIST_ENTRY(board_lease) link;
    struct board_memory *memory;
    int32_t size;
    uint64_t position;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, board_lease) given_up = LIST_HEAD_INITIALIZER(given_up);

static size_t trays_offset(int32_t size) {
    return round_up(sizeof(struct board_memory) + (size_t)size * sizeof(struct desk), 64 * KIB);
}

static size_t board_bytes(int32_t size) {
    return round_up(trays_offset(size) + (size_t)size * TRAYS * TRAY_BYTES, SEGMENT_PART_BYTES);
}

static void place(struct board *board, char *address) {
    board->memory = (void *)address;
    board->trays = (uintptr_t)address + trays_offset(board->size);
}

comm_status_t cm_board_make(struct board *board, uint64_t *position) {
    struct board_lease *const lease = malloc(sizeof *lease);
    char *address = NULL;
    const comm_status_t status = lease != NULL
                                     ? cm_segment_take(board_bytes(board->size), position, &address)
                                     : EXPLAIN(COMM_ERR_MEMORY, "no memory for a team");
    if (status != COMM_OK) {
        free(lease);
        return status;
    }
    place(board, address);
    *lease =
        (struct board_lease){.memory = board->memory, .size = board->size, .position = *position};
    board->lease = lease;
    return COMM_OK;
}

comm_status_t cm_board_join(struct board *board, int32_t locale, uint64_t position) {
    char *const address = cm_segment_map(locale, position, board_bytes(board->size));
    if (address == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "cannot share a team's memory with locale %d: %s", locale,
                       cm_reason());
    }
    place(board, address);
    return COMM_OK;
}

uint64_t cm_board_second_position(const struct board *board) {
    return SEGMENT_FIRST_POSITION + board_bytes(board->size);
}

static void end_lease(struct board_lease *lease) {
    cm_segment_return(lease->position, (char *)lease->memory, board_bytes(lease->size));
    free(lease);
}

void cm_board_quit(struct board *board, bool never_used) {
    if (board->memory != NULL && !never_used) {
        atomic_store_explicit(&board->memory->desks[board->member].left, UINT64_MAX,
                              memory_order_release);
    }
    if (board->lease != NULL && never_used) {
        end_lease(board->lease);
    } else if (board->lease != NULL) {
        pthread_mutex_lock(&lock);
        LIST_INSERT_HEAD(&given_up, board->lease, link);
        pthread_mutex_unlock(&lock);
    } else if (board->memory != NULL) {
        munmap(board->memory, board_bytes(board->size));
    }
    *board = board_for(0, 1);
}

static bool is_deserted(const struct board_lease *lease) {
    struct board board = board_for(0, lease->size);
    board.memory = lease->memory;
    return board_has_been_left(&board, UINT64_MAX);
}

void cm_boards_collect(bool end) {
    pthread_mutex_lock(&lock);
    for (struct board_lease *lease = LIST_FIRST(&given_up), *next = NULL; lease != NULL;
         lease = next) {
        next = LIST_NEXT(lease, link);
        if (end) {
            LIST_REMOVE(lease, link);
            munmap(lease->memory, board_bytes(lease->size));
            free(lease);
        } else if (is_deserted(lease)) {
            LIST_REMOVE(lease, link);
            end_lease(lease);
        }
    }
    pthread_mutex_unlock(&lock);
}
