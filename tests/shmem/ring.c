/* A program as its author would write it, which is C99, C11 and C++ alike. */
#include <mpp/shmem.h>
#include <mpp/shmemx.h>

#include <stdio.h>

static long from_previous = -1;
static long sum;

int main(void) {
    static shmem_team_t everyone = SHMEM_TEAM_WORLD;
    shmem_init();
    const int next = (shmem_my_pe() + 1) % shmem_n_pes();
#if defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
    shmem_put(SHMEM_CTX_DEFAULT, &from_previous, (const long[]){20 + shmem_my_pe(), 0}, 1, next);
#elif defined(__cplusplus)
    shmem_atomic_set(SHMEM_CTX_DEFAULT, &from_previous, 20 + shmem_my_pe(), next);
#else
    shmem_ctx_long_p(SHMEM_CTX_DEFAULT, &from_previous, 20 + shmem_my_pe(), next);
#endif
    shmem_long_wait_until(&from_previous, SHMEM_CMP_NE, -1);
    shmem_long_sum_reduce(everyone, &sum, &from_previous, 1);
    printf("the sum is %ld\n", sum);
    shmem_finalize();
    return 0;
}
