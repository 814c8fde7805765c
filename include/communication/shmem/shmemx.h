/* The specification's place for extensions. There are none. */
#include "shmem.h"
