/* The constants that each source file's kernels have on each GPU, and the list of those files.
 * Each call is thread-safe, may block, and is made without the engine's lock. */
#ifndef CM_PROXY_CONSTANTS_H
#define CM_PROXY_CONSTANTS_H

#include <communication/detail/device/layout.h>

#include <stdbool.h>

/* A new file gets the constants of every GPU that has them. */
void cm_constants_add_file(communication_setter_t setter);
void cm_constants_remove_file(communication_setter_t setter);
bool cm_constants_have_files(void);

/* Sets all but the shortcuts. With NULL, clears everything. */
void cm_constants_set(int device, const struct communication_constants *constants);

/* Where the GPU reaches one locale's twin of a chunk of the symmetric heap, as a shortcut has it.
 * This locale's comes first. Chunks beyond the first few, and distant locales, get no shortcut. */
void cm_constants_add_twin(int device, int32_t locale, const struct communication_shortcut *chunk,
                           uint64_t twin);
/* Afterwards the caller waits for the GPU's running kernels, and then frees the shortcut. */
void cm_constants_remove_twin(int device, int32_t locale, uint64_t offset);
void cm_constants_free_shortcut(int device, uint64_t offset);

#endif
