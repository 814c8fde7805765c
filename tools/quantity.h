/* Sizes and durations as people write them. Case, and spaces around the unit, do not matter. */
#ifndef TOOLS_QUANTITY_H
#define TOOLS_QUANTITY_H

#include <stdbool.h>
#include <stddef.h>

/* As in dd, K and KiB are 1024 and KB is 1000; likewise M, G and T. A fraction of a unit is rounded
 * to whole bytes. A size that does not fit gives SIZE_MAX. */
bool quantity_parse_bytes(const char *text, size_t *bytes);

/* The unit is us, ms, s or min; without one, seconds. */
bool quantity_parse_seconds(const char *text, double *seconds);

/* Uses the largest binary unit that is exact. */
void quantity_format_bytes(char *text, size_t capacity, size_t bytes);

#endif
