/* Serving peers' batches, lanes and relays. */
#ifndef CM_BATCH_SERVE_H
#define CM_BATCH_SERVE_H

void cm_batch_serve_open(void);

#endif
