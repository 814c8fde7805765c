/* Checking the pointers that the program gives us. */
#ifndef CM_MEMORY_ADDRESS_H
#define CM_MEMORY_ADDRESS_H

#include <communication/abi.h>

/* Refuses NULL, a plain range that cannot exist, and a global pointer to no locale. `role` names
 * the argument in the explanation. */
comm_status_t cm_address_check(const void *pointer, size_t bytes, const char *role)
    COMM_ADDRESS_ONLY(1);

#endif
