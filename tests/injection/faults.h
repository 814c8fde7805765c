/* Chooses which of the library's calls fails.
 *
 * A call is known by its callers. In each round the first call that has not had its turn fails, on
 * whichever locale makes it. So a walk needs no count of calls, which polling would make vary. */
#ifndef TESTS_INJECTION_FAULTS_H
#define TESTS_INJECTION_FAULTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FAULT_FRAMES 10
#define FAULT_TURNS (1 << 18)
#define FAULTS_LOGGED 8

enum fault_kind {
    FAULT_MEMORY,
    FAULT_SYSTEM,
    FAULT_UCX,
    /* UCX's calls that carry data. The link is lost with them. */
    FAULT_LINK,
    FAULT_PMIX,
    FAULT_GPU,
    FAULT_KINDS
};

struct fault {
    char call[40];
    enum fault_kind kind;
    int locale;
    /* Offsets in the library, for addr2line. */
    uintptr_t callers[FAULT_FRAMES];
};

/* In memory that every locale of every job shares. */
struct fault_plan {
    /* A bit for each kind that may fail. */
    unsigned kinds;
    /* Tells calls apart by more callers, and by locale, step and repetition. */
    bool thorough;
    /* Once an allocation has failed, the locale gets only half of that and what it gives back. */
    bool lasting;

    _Atomic(uint64_t) last_struck_round;
    _Atomic(uint64_t) struck;
    _Atomic(uint64_t) struck_of_kind[FAULT_KINDS];
    struct fault log[FAULTS_LOGGED];
    _Atomic(uint64_t) turns[FAULT_TURNS];
};

/* Locales of different nodes see different host names. */
void faults_open(struct fault_plan *shared, int locale, int node);
int faults_node(void);

/* All locales pass the same round, which is never 0. */
void faults_arm(uint64_t round, uint64_t step);
void faults_disarm(void);

/* For the wrappers: whether this call is to fail. */
bool fault_strikes(const char *call, enum fault_kind kind);
bool fault_denies(const char *call, size_t bytes);
void fault_credit(size_t bytes);

/* An address as an offset in the library, or 0 if it lies outside. */
uintptr_t fault_offset_of(const void *code);

#endif
