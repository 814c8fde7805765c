/* The progress thread, which runs the engine while the program does something else.
 *
 * It sleeps on the network's descriptor. While callers poll for themselves it naps away from that
 * descriptor, or each of their messages would wake it and take twice as long. */
#ifndef CM_COMPLETION_PROGRESS_H
#define CM_COMPLETION_PROGRESS_H

#include <communication/abi.h>

#include <stdbool.h>

comm_status_t cm_progress_start(void);
/* Does nothing if the thread is not running. */
void cm_progress_stop(void);
bool cm_progress_running(void);

/* A caller starts, and stops, polling the network itself. */
void cm_progress_take_over(void);
void cm_progress_step_down(void);

/* Call after using the engine and before returning to the program, without the lock. */
void cm_progress_hand_back(void);

/* Ends a nap, when the caller will probably be away for long and work is expected. */
void cm_progress_rouse(void);
/* The same, at most once in a nap's time, and not amid calls that come back to back. */
void cm_progress_rouse_rarely(void);

#endif
