/* One copy, in C or C++, between the element types that types.sh names. */
#include <communication.h>

#ifndef DST
#define DST int
#define SRC int
#endif

#ifndef CALL
#define CALL comm_copy
#endif

struct point {
    int x;
};

struct size {
    int x;
};

#ifdef __cplusplus
struct owner {
    owner(const owner &);
};
#endif

comm_status_t copy_pair(DST *dst, SRC *src);

comm_status_t copy_pair(DST *dst, SRC *src) {
    return CALL(dst, src, 1, 0);
}
