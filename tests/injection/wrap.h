/* The linker sends the library's calls of NAME to the wrappers defined with these. The Makefile
 * finds them by the start of their lines. */
#ifndef TESTS_INJECTION_WRAP_H
#define TESTS_INJECTION_WRAP_H

#include "faults.h"
#include "holdings.h"

#include <errno.h>

#define REAL(name) __real_##name

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(name, type, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

/* A call that gives nothing to keep track of. `parameters` and `arguments` are in parentheses. */
#define WRAP_PLAIN(name, kind, failure, type, parameters, arguments)                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return fault_strikes(#name, kind) ? (failure) : __real_##name arguments;                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define WITH_ERRNO(error, result) (errno = (error), (result))

/* Gives a GPU table whose entries fail in turn, in place of the module's. */
void *wrap_gpu_table(const void *table);

#endif
