/* What kernels share with their locale's host. Not for direct use; its layout is ABI.
 *
 * Each GPU has a state in its own memory, with tables of the regions that it reaches, and a queue
 * in pinned memory, which a proxy thread serves. Kernels only load and store pinned words, since
 * PCIe cannot be relied on for more. */
#ifndef COMMUNICATION_DETAIL_DEVICE_LAYOUT_H
#define COMMUNICATION_DETAIL_DEVICE_LAYOUT_H

#include <communication/detail/arithmetic.h>
#include <communication/detail/device/mailbox_layout.h>

#include <stdbool.h>

/* ---- Tables ---- */

/* A table is hashed by cell, and probed until an entry starts at 0. A region has an entry for each
 * cell that it touches, its end included. Cells are granules, but finer for small plain ranges. */
#define COMM_DETAIL_TABLE_BITS 17
#define COMM_DETAIL_TABLE_ENTRIES (UINT64_C(1) << COMM_DETAIL_TABLE_BITS)
#define COMM_DETAIL_FINE_CELL_BITS 14

/* A size has these traits in its top byte. */
#define COMM_DETAIL_SIZE_MASK ((UINT64_C(1) << 56) - 1)
/* It outlasts every kernel that may have seen it, so a stale entry is still right. */
#define COMM_DETAIL_LASTING (UINT64_C(1) << 56)
/* This GPU's own atomics on it are atomic against everyone's. */
#define COMM_DETAIL_ATOMIC (UINT64_C(1) << 57)
#define COMM_DETAIL_OWN (UINT64_C(1) << 58)
#define COMM_DETAIL_SYMMETRIC (UINT64_C(1) << 59)
/* A running kernel may never see others' writes to it. */
#define COMM_DETAIL_COARSE (UINT64_C(1) << 60)

/* Each half is written and read in one piece, and they belong together if their starts agree. */
struct communication_entry {
    uint64_t start;
    uint64_t size;
    uint64_t start_again;
    /* The plain address of a global start, or the global address of a plain one. */
    uint64_t target;
};

COMM_DETAIL_PURE uint32_t communication_entry_index(uint64_t cell) {
    return COMM_DETAIL_CONVERT(uint32_t, cell * UINT64_C(0x9e3779b97f4a7c15) >>
                                             (64 - COMM_DETAIL_TABLE_BITS));
}

/* ---- Requests ---- */

/* A request is one slot of the ring, or two. Slots are numbered by ticket, without end. The top bit
 * of every word tells this lap from the last, so the words need not arrive in order; the operands'
 * own top bits travel in the first word of their slot.
 *
 *   header, a, b, the caller's file
 *   top bits, c, d, e */
struct communication_slot {
    uint64_t words[4];
};

#define COMM_DETAIL_LAP (UINT64_C(1) << 63)

COMM_DETAIL_PURE uint64_t communication_lap_of(uint64_t ticket, uint64_t slots) {
    return (ticket & slots) == 0 ? COMM_DETAIL_LAP : 0;
}

enum communication_request {
    /* a is a global dst, and b the data. The type is its size. */
    COMM_DETAIL_PUT_WORD,
    /* From b to a, of c bytes. An end of 0 is the desk's buffer, and a plain one is in the GPU's
     * reach. If d is not 0, it is a signal with value e, and the operation says how. In one slot it
     * has the type for its size, and a dst of 0 is the reply. */
    COMM_DETAIL_COPY,
    /* On a, with operand b, expecting c. The old value goes to the reply, or else to d. */
    COMM_DETAIL_UPDATE_WORD,
    /* Asks for `passed` to reach this ticket. */
    COMM_DETAIL_FENCE,
    /* Completes a shape's unordered runs, which follow ticket a and have their ends on the two
     * locales in the halves of b. Its result is theirs. */
    COMM_DETAIL_CONCLUSION,
    /* Of team a. */
    COMM_DETAIL_BARRIER,
    /* Whether there are b bytes at a; if the operation is not 0, as an aligned word. */
    COMM_DETAIL_CHECK,
    /* The result of handle a, or with 0 of a fence, once it has passed. */
    COMM_DETAIL_RESULT,
    /* The kernel has refused a call. The type is the problem, and a and b its details. */
    COMM_DETAIL_REFUSAL,
    /* b is the 8 bytes of the file's name at offset a. */
    COMM_DETAIL_NAME,
    /* Ends the job with exit code a: as comm_exit if b is not 0, else as comm_abort. */
    COMM_DETAIL_END_JOB
};

/* The header's fields. */
#define COMM_DETAIL_REQUEST_MASK 0xf
#define COMM_DETAIL_OPERATION_SHIFT 4
#define COMM_DETAIL_TYPE_SHIFT 8
/* Without either of these two, the thread waits for a reply at its desk. */
#define COMM_DETAIL_UNANSWERED (UINT64_C(1) << 14)
#define COMM_DETAIL_HAS_HANDLE (UINT64_C(1) << 15)
#define COMM_DETAIL_DESK_SHIFT 16
/* The desk was borrowed for its buffer, and its borrower gives it back. */
#define COMM_DETAIL_HAS_DESK (UINT64_C(1) << 29)
#define COMM_DETAIL_TWO_SLOTS (UINT64_C(1) << 30)
#define COMM_DETAIL_LINE_SHIFT 32
#define COMM_DETAIL_LINE_MASK UINT32_C(0xffffff)
#define COMM_DETAIL_TOP_BITS_SHIFT 56

COMM_DETAIL_PURE bool communication_is_answered(uint64_t header) {
    return (header & (COMM_DETAIL_UNANSWERED | COMM_DETAIL_HAS_HANDLE)) == 0;
}

COMM_DETAIL_PURE uint32_t communication_desk_in(uint64_t header) {
    return COMM_DETAIL_CONVERT(uint32_t,
                               (header & (COMM_DETAIL_HAS_DESK - 1)) >> COMM_DETAIL_DESK_SHIFT);
}

#define COMM_DETAIL_NAME_BYTES 1024

/* A kernel's handle is this mark and the ticket after its request. */
#define COMM_DETAIL_HANDLE_MARK (INT64_C(1) << 61)

/* Name and status. The proxy words them. */
#define COMM_DETAIL_PROBLEMS(X)                                                                    \
    X(FLAGS, COMM_ERR_ARGUMENT)                                                                    \
    X(OVERFLOW, COMM_ERR_ARGUMENT)                                                                 \
    X(POINTER, COMM_ERR_ARGUMENT)                                                                  \
    X(LOCALE, COMM_ERR_LOCALE)                                                                     \
    X(BOUNDS, COMM_ERR_BOUNDS)                                                                     \
    X(PRIVATE, COMM_ERR_ARGUMENT)                                                                  \
    X(MISALIGNED, COMM_ERR_ARGUMENT)                                                               \
    X(OLD, COMM_ERR_ARGUMENT)                                                                      \
    X(HOW, COMM_ERR_ARGUMENT)                                                                      \
    X(SIGNAL_ELSEWHERE, COMM_ERR_ARGUMENT)                                                         \
    X(COMPARE, COMM_ERR_ARGUMENT)                                                                  \
    X(WORD_ELSEWHERE, COMM_ERR_ARGUMENT)                                                           \
    X(INCOHERENT, COMM_ERR_UNSUPPORTED)                                                            \
    X(TIMEOUT, COMM_ERR_TIMEOUT)                                                                   \
    X(LOST, COMM_ERR_PEER_LOST)                                                                    \
    X(HANDLE, COMM_ERR_HANDLE)                                                                     \
    X(RANK, COMM_ERR_ARGUMENT)                                                                     \
    X(AXIS, COMM_ERR_ARGUMENT)                                                                     \
    X(NO_ARRAY, COMM_ERR_ARGUMENT)                                                                 \
    X(REPEATED_DST, COMM_ERR_ARGUMENT)                                                             \
    X(INDICES, COMM_ERR_ARGUMENT)                                                                  \
    X(INDEX, COMM_ERR_BOUNDS)                                                                      \
    X(TILE_THREADS, COMM_ERR_ARGUMENT)                                                             \
    X(TILE_NOT_TAKEN, COMM_ERR_ARGUMENT)                                                           \
    X(TILE_TOO_LARGE, COMM_ERR_ARGUMENT)                                                           \
    X(TILE_VARIANT, COMM_ERR_ARGUMENT)                                                             \
    X(TILE_ROOT, COMM_ERR_ARGUMENT)                                                                \
    X(TILE_SHARES, COMM_ERR_ARGUMENT)                                                              \
    X(TILE_MEMBERS_DIFFER, COMM_ERR_ARGUMENT)                                                      \
    X(TILE_NO_WORKSPACE, COMM_ERR_ARGUMENT)                                                        \
    X(TILE_COUNT, COMM_ERR_ARGUMENT)                                                               \
    X(TILE_LAUNCHES_DIFFER, COMM_ERR_ARGUMENT)                                                     \
    X(TILE_BROKEN, COMM_ERR_STATE)

enum communication_problem {
#define COMM_DETAIL_NAME_PROBLEM(name, status) COMM_DETAIL_PROBLEM_##name,
    COMM_DETAIL_PROBLEMS(COMM_DETAIL_NAME_PROBLEM)
#undef COMM_DETAIL_NAME_PROBLEM
};

COMM_DETAIL_PURE comm_status_t communication_problem_status(enum communication_problem problem) {
#define COMM_DETAIL_MATCH_PROBLEM(name, status) problem == COMM_DETAIL_PROBLEM_##name ? (status):
    return COMM_DETAIL_PROBLEMS(COMM_DETAIL_MATCH_PROBLEM) COMM_ERR_SYSTEM;
#undef COMM_DETAIL_MATCH_PROBLEM
}

/* ---- Desks ---- */

/* A desk is a reply and a staging buffer, which a thread or a crew borrows for one request. The
 * large ones are numbered after the small. */
#define COMM_DETAIL_SMALL_DESK_BYTES 256
#define COMM_DETAIL_LARGE_DESK_BYTES 16384
#define COMM_DETAIL_SMALL_DESKS 4096
#define COMM_DETAIL_SMALL_PER_LARGE 16

COMM_DETAIL_PURE uint64_t communication_desk_position(uint64_t desk, uint64_t small_desks) {
    return desk < small_desks ? desk * COMM_DETAIL_SMALL_DESK_BYTES
                              : small_desks * COMM_DETAIL_SMALL_DESK_BYTES +
                                    (desk - small_desks) * COMM_DETAIL_LARGE_DESK_BYTES;
}

/* The stamp is stored last: the ticket after the request's, and the negated status in a byte. */
struct communication_reply {
    uint64_t stamp;
    uint64_t value;
};

/* ---- Progress ---- */

/* Each count is a ticket, before which something holds. They only rise. */
struct communication_progress {
    /* Twice the ticket before which every request is complete, plus 1 once a handle has failed. */
    uint64_t passed;
    /* Complete, with no failure that a fence still has to report. */
    uint64_t clean;
    /* The slots and staged data have been read. */
    uint64_t consumed;
    /* Not 0 once a locale is lost. */
    uint64_t lost;
};

/* A thread that expects no reply stores its last ticket, plus 1, in the mark of that stretch of the
 * ring. So the host finds the last request of a kernel that has ended without reading every slot.
 * There are marks for two laps. */
#define COMM_DETAIL_STRETCH_SLOTS 256

/* In pinned memory, with the marks after it. */
struct communication_news {
    COMM_DETAIL_OWN_LINE struct communication_progress progress;
    /* A kernel has stopped waiting for the proxy, and may have left a ticket unused. */
    COMM_DETAIL_OWN_LINE uint64_t abandoned;
};

/* ---- State ---- */

#define COMM_DETAIL_NAMED_FILES 256

/* In the GPU's memory, and zero at first. */
struct communication_state {
    /* The next ticket. */
    COMM_DETAIL_OWN_LINE uint64_t head;
    /* The ticket after the last request that a fence must cover, and a copy of `clean`. */
    COMM_DETAIL_OWN_LINE uint64_t unsettled;
    uint64_t clean;
    /* A fence has been requested for everything before this. */
    uint64_t asked;
    /* Copies of the news, so that only the thread that holds `reading` crosses the bus for them. */
    COMM_DETAIL_OWN_LINE uint64_t consumed;
    uint64_t abandoned;
    uint64_t passed;
    uint64_t lost;
    /* The clock when the proxy was last seen to get on. */
    uint64_t moved_at;
    COMM_DETAIL_OWN_LINE uint64_t reading;

    /* By hash, the files whose names the proxy has been told. */
    COMM_DETAIL_OWN_LINE uint64_t named[COMM_DETAIL_NAMED_FILES];
    /* A desk is free once `consumed` has reached its word. */
    uint64_t desks[COMM_DETAIL_SMALL_DESKS + COMM_DETAIL_SMALL_DESKS / COMM_DETAIL_SMALL_PER_LARGE];

    struct communication_entry globals[COMM_DETAIL_TABLE_ENTRIES];
    struct communication_entry plains[COMM_DETAIL_TABLE_ENTRIES];
};

/* ---- Constants ---- */

#define COMM_DETAIL_SHORTCUTS 4
#define COMM_DETAIL_SHORTCUT_LOCALES 8

/* A chunk of the symmetric heap, with its twins on a few neighbouring locales. */
struct communication_shortcut {
    /* 0 if it is unused. */
    uint64_t bytes;
    uint64_t offset;
    uint64_t plain;
    uint64_t unused;
    /* From `first_neighbour` on: the address, plus 1 if atomics work there; or 0. */
    uint64_t twins[COMM_DETAIL_SHORTCUT_LOCALES];
} __attribute__((aligned(32)));

/* Each source file has a copy in constant memory, whose cache no fence empties. A running kernel
 * may see no change to it, so shortcuts are only to lasting regions. All zero means not attached.
 */
struct communication_constants {
    uint64_t state;
    uint32_t here;
    uint32_t num_locales;
    uint64_t ring;
    uint64_t slots; /* a power of two, as is small_desks */
    uint64_t replies;
    uint64_t small_desks;
    uint64_t news;
    uint64_t staging;
    uint64_t mailbox;
    uint64_t board;
    uint64_t timeout_ns;
    uint64_t first_neighbour;
    /* No locale outside this range has any memory in the tables. */
    uint32_t first_near;
    uint32_t num_near;
    struct communication_shortcut shortcuts[COMM_DETAIL_SHORTCUTS];
};

#ifdef __cplusplus
extern "C" {
#endif

/* Gives one source file's kernels their constants on the current GPU, by a copy on `stream`. It may
 * name one of their functions, so that the rest can be loaded ahead. Returns the runtime's error.
 */
typedef int (*communication_setter_t)(const struct communication_constants *constants, void *stream,
                                      void **function);

/* Each source file with device code calls these as it is loaded and unloaded. */
COMM_API void communication_kernels_add_v1(communication_setter_t setter);
COMM_API void communication_kernels_remove_v1(communication_setter_t setter);

#ifdef __cplusplus
}
#endif

#endif
