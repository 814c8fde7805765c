#include "kernels.h"

#include <communication/detail/device/layout.h>

#include <stddef.h>

static int set_no_constants(const struct communication_constants *constants, void *stream,
                            void **function) {
    (void)constants;
    (void)stream;
    *function = NULL;
    return 0;
}

void kernels_pretend(void) {
    communication_kernels_add_v1(set_no_constants);
}
