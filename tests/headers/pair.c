/* One call, in C or C++, between the element types that types.sh names. */
#include <communication.h>

#ifndef DST
#define DST int
#define SRC int
#endif

#ifndef CALL
#define CALL comm_copy
#endif

/* The other calls, in the form of a copy. */
#define ADD(dst, src, count, flags) comm_atomic_add(dst, count, src, flags)
#define XOR(dst, src, count, flags) comm_atomic_xor(dst, count, src, flags)
#define WAIT(dst, src, count, flags) comm_wait_until(dst, COMM_EQ, *(src))
#define SIGNAL(dst, src, count, flags)                                                             \
    comm_copy_signal(dst, dst, count, src, 1, COMM_SIGNAL_SET, flags)
#define AGGREGATE(dst, src, count, flags) comm_aggregator_copy(NULL, dst, src, count)
#define STRIDE(dst, src, count, flags) comm_copy_strided(dst, src, NULL, NULL, NULL, 1, flags)
#define QUEUE(dst, src, count, flags) comm_copy_on_stream(dst, src, count, flags, NULL)
#define QUEUE_STRIDE(dst, src, count, flags)                                                       \
    comm_copy_strided_on_stream(dst, src, NULL, NULL, NULL, 1, flags, NULL)
#define QUEUE_SIGNAL(dst, src, count, flags)                                                       \
    comm_copy_signal_on_stream(dst, dst, count, src, 1, COMM_SIGNAL_SET, flags, NULL)
#define QUEUE_WAIT(dst, src, count, flags) comm_wait_until_on_stream(dst, COMM_EQ, *(src), NULL)
#define REDUCE(dst, src, count, flags)                                                             \
    comm_all_reduce(COMM_TEAM_ALL, dst, src, count, COMM_SUM, flags)
#define DEAL(dst, src, count, flags) comm_all_to_all(COMM_TEAM_ALL, dst, src, count, flags)
#define GATHER_BY(dst, src, count, flags) comm_copy_gather(dst, dst, NULL, 1, 0, src, count, flags)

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
