#include "holdings.h"

#include "faults.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Names are kept inverted, or LeakSanitizer would take every block for reachable. */
static struct holding holdings[MOST_HOLDINGS];
static size_t count;
static _Atomic(int64_t) mapped;

void holdings_add(enum holding_kind kind, uintptr_t name, size_t bytes, const void *caller) {
    pthread_mutex_lock(&lock);
    if (count == MOST_HOLDINGS) {
        abort();
    }
    if (name != 0) {
        holdings[count++] = (struct holding){kind, ~name, bytes, fault_offset_of(caller) - 1};
    }
    pthread_mutex_unlock(&lock);
}

size_t holdings_remove(enum holding_kind kind, uintptr_t name) {
    size_t bytes = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = count; i-- > 0;) {
        if (holdings[i].kind == kind && holdings[i].name == ~name) {
            bytes = holdings[i].bytes;
            holdings[i] = holdings[--count];
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    return bytes;
}

size_t holdings_list(struct holding list[MOST_HOLDINGS]) {
    pthread_mutex_lock(&lock);
    const size_t listed = count;
    memcpy(list, holdings, listed * sizeof *list);
    pthread_mutex_unlock(&lock);
    return listed;
}

void holdings_map(int64_t bytes) {
    atomic_fetch_add(&mapped, bytes);
}

int64_t holdings_mapped(void) {
    return atomic_load(&mapped);
}
