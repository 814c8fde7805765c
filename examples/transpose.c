/* Transposes a square matrix of which every locale holds a band of rows.
 *
 * One strided copy per locale moves a block and turns it on the way: the two ends simply name
 * their strides in opposite orders. There is no buffer to pack. */
#include <communication.h>

#include <stdio.h>

#define BAND 64

int main(void) {
    if (comm_init() != COMM_OK) {
        return 1;
    }
    const int here = comm_here();
    const int locales = comm_num_locales();
    const ptrdiff_t order = (ptrdiff_t)BAND * locales;
    const ptrdiff_t first_row = (ptrdiff_t)BAND * here;

    double *const matrix = comm_alloc((size_t)(BAND * order), sizeof *matrix, COMM_HOST);
    double *const turned = comm_alloc((size_t)(BAND * order), sizeof *turned, COMM_HOST);
    if (!matrix || !turned) {
        comm_abort(1);
    }
    /* Each element holds its own position in the whole matrix. */
    for (ptrdiff_t index = 0; index < BAND * order; index++) {
        matrix[index] = (double)(first_row * order + index);
    }

    const ptrdiff_t by_rows[] = {order, 1};
    const ptrdiff_t by_columns[] = {1, order};
    const size_t block[] = {BAND, BAND};
    for (int step = 0; step < locales; step++) {
        /* Every locale starts with a different one, so that none gets all the blocks at once. */
        const int locale = (here + step) % locales;
        if (comm_copy_strided(comm_on(turned, locale) + first_row, matrix + BAND * locale, by_rows,
                              by_columns, block, 2, COMM_NONBLOCKING) < 0) {
            comm_abort(1);
        }
    }
    /* The barrier completes the copies, so their handles were not worth keeping. */
    if (comm_barrier(COMM_TEAM_ALL) != COMM_OK) {
        comm_abort(1);
    }

    int wrong = 0;
    for (ptrdiff_t row = 0; row < BAND; row++) {
        for (ptrdiff_t column = 0; column < order; column++) {
            wrong += turned[row * order + column] != (double)(column * order + first_row + row);
        }
    }
    printf("locale %d holds %d rows of the transpose: %s\n", here, BAND,
           wrong ? "WRONG" : "verified");
    return comm_finalize() != COMM_OK || wrong;
}
