/* A program that has a comm_init and a comm_barrier of its own uses the library through abi.h. */
#include <communication/abi.h>

#include <stdlib.h>

int comm_init(int value);
int comm_barrier(int value);

int comm_init(int value) {
    return communication_init(NULL, 0) == COMM_OK ? value : 0;
}

int comm_barrier(int value) {
    return communication_barrier(COMM_TEAM_ALL, NULL, 0) == COMM_OK ? value : 0;
}

int main(void) {
    const int sent = comm_init(1) + comm_barrier(2);
    int *inbox = communication_alloc(1, sizeof *inbox, COMM_HOST, __FILE__, __LINE__);
    if (!inbox || communication_copy(communication_on(inbox, 0), &sent, 1, sizeof sent, 0, __FILE__,
                                     __LINE__) != COMM_OK) {
        return EXIT_FAILURE;
    }
    const int received = *inbox;
    return communication_finalize(NULL, 0) == COMM_OK && received == 3 ? EXIT_SUCCESS
                                                                       : EXIT_FAILURE;
}
