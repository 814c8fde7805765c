/* UCX's own thread, which accepts connections. */
#ifndef CM_NETWORK_UCX_THREAD_H
#define CM_NETWORK_UCX_THREAD_H

/* Has it allocate once, which gives it a heap with room to grow. It would otherwise first ask for
 * one when a peer connects, and crash if the program had used up ulimit -v by then. */
void cm_ucx_thread_prepare(void);

#endif
