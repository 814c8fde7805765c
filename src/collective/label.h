/* What goes with all data between members: which call it belongs to, and whether it is good. */
#ifndef CM_COLLECTIVE_LABEL_H
#define CM_COLLECTIVE_LABEL_H

#include <communication/abi.h>

/* The call that a collective belongs to. Members that are in different ones get an error. */
#define OCCASIONS(X)                                                                               \
    X(BARRIER, "comm_barrier")                                                                     \
    X(ALLOC_HOST, "comm_alloc of host memory")                                                     \
    X(ALLOC_GPU, "comm_alloc of GPU memory")                                                       \
    X(FREE, "comm_free")                                                                           \
    X(EXPOSE, "comm_expose_symmetric")                                                             \
    X(UNEXPOSE, "comm_unexpose")                                                                   \
    X(INIT, "comm_init")                                                                           \
    X(FINALIZE, "comm_finalize")                                                                   \
    X(SPLIT, "comm_team_split")                                                                    \
    X(BROADCAST, "comm_broadcast")                                                                 \
    X(REDUCE, "comm_reduce")                                                                       \
    X(ALL_REDUCE, "comm_all_reduce")                                                               \
    X(REDUCE_SCATTER, "comm_reduce_scatter")                                                       \
    X(SCAN, "comm_exclusive_scan")                                                                 \
    X(ALL_GATHER, "comm_all_gather")                                                               \
    X(ALL_GATHER_COUNTS, "comm_all_gather_counts")                                                 \
    X(ALL_TO_ALL, "comm_all_to_all")                                                               \
    X(ALL_TO_ALL_COUNTS, "comm_all_to_all_counts")

enum occasion {
#define X(id, name) OCCASION_##id,
    OCCASIONS(X)
#undef X
};

/* A fault is 0 or one of these, with details in the low bits. The largest one known spreads. */
#define FAULT_FAILURE (UINT32_C(1) << 31)   /* a status, and the locale where it arose */
#define FAULT_OCCASIONS (UINT32_C(1) << 30) /* two occasions */
#define FAULT_ARGUMENTS (UINT32_C(1) << 29)
#define FAULT_LOCALE_BITS 20
#define OCCASION_BITS 8
#define OCCASION_MASK ((UINT32_C(1) << OCCASION_BITS) - 1)

struct label {
    /* The occasion, and above it a hash of the arguments that must be equal on all members. */
    uint32_t signature;
    uint32_t fault;
};

static inline void label_add_fault(struct label *label, uint32_t fault) {
    label->fault = fault > label->fault ? fault : label->fault;
}

/* Takes in the label of another member's data. */
static inline void label_merge(struct label *own, struct label other) {
    label_add_fault(own, other.fault);
    if (other.signature != own->signature) {
        const uint32_t ours = own->signature & OCCASION_MASK;
        const uint32_t theirs = other.signature & OCCASION_MASK;
        label_add_fault(own, ours != theirs ? FAULT_OCCASIONS | ours << OCCASION_BITS | theirs
                                            : FAULT_ARGUMENTS);
    }
}

const char *cm_occasion_name(uint32_t occasion);

/* The fault that tells others of an error on this locale. */
uint32_t cm_fault_of(comm_status_t status);

/* The error for a label's fault, explained. */
comm_status_t cm_label_explain(struct label label);

#endif
