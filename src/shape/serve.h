/* The owner's side of peers' shaped copies. Called without the engine's lock. */
#ifndef CM_SHAPE_SERVE_H
#define CM_SHAPE_SERVE_H

void cm_shapes_open(void);

#endif
