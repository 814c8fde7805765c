/* A group's board: shared memory in which each member has a desk that it alone writes.
 *
 * The members go through the same numbered rounds. In one, a member may post a note with data and
 * read others' notes, and it leaves the round before it posts in the next. The board lies in the
 * segment of the group's first member, and only the pages that are used take memory. */
#ifndef CM_COLLECTIVE_BOARD_H
#define CM_COLLECTIVE_BOARD_H

#include "base/util.h"
#include "collective/label.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Members read each other's notes, which costs the square of this. A set of them is 32 bits. */
#define MAX_GROUP 32
#define NOTES 32
#define NOTE_BYTES 240
/* Data too long for its note goes in a tray. */
#define TRAYS 4
#define TRAY_BYTES (256 * KIB)
/* Processors fetch cache lines in pairs. */
#define APART_BYTES 128

struct note {
    /* Its round. Stored with release, after the rest, and loaded with acquire. */
    _Alignas(APART_BYTES) _Atomic(uint64_t) stamp;
    struct label label;
    _Alignas(16) char data[NOTE_BYTES];
};

struct desk {
    /* The last round that its member has left, or UINT64_MAX once it has given up the board. */
    _Alignas(APART_BYTES) _Atomic(uint64_t) left;
    struct note notes[NOTES];
};

struct board_memory {
    /* The members that may be asleep. */
    _Alignas(APART_BYTES) _Atomic(uint32_t) waiting;
    /* Those that have given up a collective, and touch no other member's buffers from then on. */
    _Atomic(uint32_t) withdrawn;
    struct desk desks[];
};

struct board {
    /* NULL in a group of one. */
    struct board_memory *memory;
    uintptr_t trays;
    int32_t size;
    int32_t member;
    /* The set of all members but this one. */
    uint32_t others;
    /* The last round planned, and one that all the others are known to have left. */
    uint64_t planned;
    uint64_t left_by_all;
    /* Set if this locale's segment holds it. */
    struct board_lease *lease;
};

struct round {
    uint64_t number;
    bool in_trays;
};

/* The first member makes the board, and the others join it at the position that it was given. */
comm_status_t cm_board_make(struct board *board, uint64_t *position);
comm_status_t cm_board_join(struct board *board, int32_t locale, uint64_t position);
/* The position of a segment's second part, if its first is a board of this size. */
uint64_t cm_board_second_position(const struct board *board);

/* Gives up the board. Its memory is returned in a later call here, once all members have; or, if
 * it was `never_used`, at once. */
void cm_board_quit(struct board *board, bool never_used);
/* Returns the memory of the boards that all members have given up; at the `end`, unmaps all. */
void cm_boards_collect(bool end);

/* Every member passes the same size, which is the most that any posts. */
static inline struct round board_next_round(struct board *board, size_t bytes) {
    return (struct round){++board->planned, bytes > NOTE_BYTES};
}

static inline struct note *board_note(const struct board *board, uint64_t round, int32_t member) {
    return &board->memory->desks[member].notes[round % NOTES];
}

static inline uintptr_t board_place(const struct board *board, struct round round, int32_t member) {
    return round.in_trays
               ? board->trays + ((size_t)member * TRAYS + round.number % TRAYS) * TRAY_BYTES
               : (uintptr_t)board_note(board, round.number, member)->data;
}

static inline uint32_t members_below(int32_t member) {
    return (uint32_t)((UINT64_C(1) << member) - 1);
}

/* One member's view of a board that has no memory yet. */
static inline struct board board_for(int32_t member, int32_t size) {
    return (struct board){
        .size = size, .member = member, .others = members_below(size) & ~(UINT32_C(1) << member)};
}

/* Looks at every note before it branches, so that their cache misses overlap. */
static inline bool board_has_notes(const struct board *board, uint64_t round, uint32_t members) {
    uint64_t difference = 0;
    for (; members != 0; members &= members - 1) {
        difference |=
            round ^ atomic_load_explicit(&board_note(board, round, __builtin_ctz(members))->stamp,
                                         memory_order_acquire);
    }
    return difference == 0;
}

static inline bool board_has_been_left(struct board *board, uint64_t round) {
    if (board->left_by_all < round) {
        uint64_t least = UINT64_MAX;
        for (uint32_t members = board->others; members != 0; members &= members - 1) {
            /* Pairs with the release in leaving, which follows that member's reads. */
            least = smaller(least,
                            atomic_load_explicit(&board->memory->desks[__builtin_ctz(members)].left,
                                                 memory_order_acquire));
        }
        board->left_by_all = least;
    }
    return board->left_by_all >= round;
}

#endif
