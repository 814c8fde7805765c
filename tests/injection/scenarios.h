#ifndef TESTS_INJECTION_SCENARIOS_H
#define TESTS_INJECTION_SCENARIOS_H

#include "trial.h"

extern const struct scenario scenarios[];
extern const size_t scenario_count;

#endif
