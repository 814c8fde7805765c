/* Each locale writes its number into the memory of the next one.
 *
 *   cc hello.c $(pkg-config --cflags --libs communication) -o hello && mpirun -n 4 ./hello */
#include <communication.h>

#include <stdio.h>

int main(void) {
    if (comm_init() != COMM_OK) {
        return 1;
    }
    const int here = comm_here();
    const int next = (here + 1) % comm_num_locales();

    /* Every locale gets an inbox, and comm_on names the one on another locale. */
    int *const inbox = comm_alloc(1, sizeof *inbox, COMM_HOST);
    if (!inbox || comm_copy(comm_on(inbox, next), &here, 1, 0) != COMM_OK) {
        comm_abort(1);
    }

    /* Past the barrier, the previous locale's copy has arrived too. */
    comm_barrier(COMM_TEAM_ALL);
    printf("locale %d of %d heard from locale %d\n", here, comm_num_locales(), *inbox);
    return comm_finalize() != COMM_OK;
}
