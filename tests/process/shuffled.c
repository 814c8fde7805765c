/* Linked with the library's own objects, this makes a copy of it whose transport delays and
 * reorders. Unchanged programs load it through LD_LIBRARY_PATH. */
#include "../unit/shuffle.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((constructor)) static void install(void) {
    shuffle_install((unsigned)getpid());
}

__attribute__((destructor)) static void report(void) {
    printf("shuffled: %" PRIu64 " held back\n", shuffle_delays());
}
