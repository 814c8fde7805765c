/* The regions that are mapped in this process, and what each attached GPU is told of them.
 * Each call is thread-safe, may block, and is made without the engine's lock. */
#ifndef CM_PROXY_CATALOGUE_H
#define CM_PROXY_CATALOGUE_H

#include <communication/detail/device/layout.h>

/* From now on peers' regions are entered as they are mapped, and all regions leave as they go. */
void cm_catalogue_open(void);

/* Enters a region of this locale, by an address in it, once there is memory behind it. If it is
 * symmetric, every locale must have got that far. */
void cm_catalogue_enter_own(uint64_t offset);

/* Fills a GPU's tables, and keeps them up to date. */
comm_status_t cm_catalogue_attach(int device, struct communication_state *state);

/* No kernel is running. */
void cm_catalogue_detach_all(void);

#endif
