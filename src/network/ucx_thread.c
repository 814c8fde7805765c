#include "network/ucx_thread.h"

#include "base/spawn.h"

#include <ucs/async/async_fwd.h>

static void allocate(int timer, ucs_event_set_types_t events, void *allocated) {
    (void)timer, (void)events;
    cm_spawn_take_heap(allocated);
}

void cm_ucx_thread_prepare(void) {
    sem_t allocated;
    int timer = 0;
    sem_init(&allocated, 0, 0);
    if (ucs_async_add_timer(UCS_ASYNC_MODE_THREAD_SPINLOCK, 1, allocate, &allocated, NULL,
                            &timer) == UCS_OK) {
        cm_spawn_await_heap(&allocated);
        ucs_async_remove_handler(timer, 1);
    }
    sem_destroy(&allocated);
}
