#include "batch/place.h"

#include "base/job.h"
#include "memory/plain.h"

#include <communication/detail/inline.h>

comm_status_t cm_place_of(const void *pointer, size_t bytes, bool may_wait, struct place *place) {
    const uintptr_t address = (uintptr_t)pointer;
    if (!communication_address_is_global(address)) {
        uintptr_t unused = 0;
        *place =
            (struct place){.address = (char *)address, .device = -1, .reach.locale = cm_job.here};
        return communication_inline_resolve(address, bytes, &unused)
                   ? COMM_OK
                   : cm_plain_device((const void *)address, &place->device);
    }
    const comm_status_t status = cm_reach(address, bytes, may_wait, &place->reach);
    if (status == COMM_OK) {
        const struct reach *const reach = &place->reach;
        place->global = address;
        place->address = reach->address != NULL ? reach->address + (address - reach->start) : NULL;
        place->device = reach->device;
    }
    return status;
}
