/* One call of each kind, valid in C and C++. It is only compiled. */
#define COMM_SHORT_NAMES
#include <communication.h>

comm_status_t call_each_kind(double *heap, uint64_t *word, const int *indices);

comm_status_t call_each_kind(double *heap, uint64_t *word, const int *indices) {
    const int next = (comm_here() + 1) % comm_num_locales();
    const size_t counts[] = {2};
    const ptrdiff_t strides[] = {2};
    double own[4] = {0};
    uint64_t old = 0;
    comm_status_t statuses[] = {
        copy(comm_on(heap, next), own, 4, COMM_NONBLOCKING),
        comm_copy(own, comm_global(heap), 1, COMM_UNORDERED),
        comm_copy_bytes(comm_local(heap), own, sizeof own, 0),
        comm_copy_strided(heap, own, strides, strides, counts, 1, 0),
        comm_copy_gather(own, heap, counts, 1, 0, indices, 2, 0),
        comm_copy_signal(heap, own, 4, word, 1, COMM_SIGNAL_ADD, 0),
        comm_copy_on_stream(heap, own, 4, 0, NULL),
        comm_atomic_add(word, 1, &old, COMM_RELAXED),
        comm_atomic_compare_exchange(word, old, 2, &old, 0),
        comm_wait_until(word, COMM_GE, 1),
        comm_broadcast(COMM_TEAM_ALL, own, 4, 0, 0),
        comm_all_reduce(COMM_TEAM_ALL, own, own, 4, COMM_SUM, 0),
        comm_all_gather(COMM_TEAM_NODE, heap, own, 1, 0),
        comm_fence(),
    };
    return comm_wait_all(statuses, sizeof statuses / sizeof *statuses);
}
