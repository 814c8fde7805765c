/* What happens to the victim. */
#ifndef TESTS_LOSS_FAULT_H
#define TESTS_LOSS_FAULT_H

#include <stdbool.h>

enum outcome {
    /* It never answers again. */
    OUTCOME_DEATH,
    /* It is back once the others have given up on it. */
    OUTCOME_SILENCE,
    /* It is back in time. */
    OUTCOME_HICCUP
};

struct fault {
    const char *name;
    enum outcome outcome;
    /* Called by the victim. Without one it returns from main. */
    void (*strike)(void);
    /* Called by another locale, for a silence. */
    void (*mend)(int victim);
};

const struct fault *fault_named(const char *name);

/* Waits a random part of a second, and then notes the time of the fault. */
void fault_await_time(void);

#endif
