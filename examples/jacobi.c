/* Jacobi's method for a Poisson equation on a grid that is cut into strips of rows.
 *
 * Each edge row travels with a signal, so a locale waits only for its two neighbours. Every few
 * sweeps an all-reduce finds the largest change, to decide whether to stop. */
#include <communication.h>

#include <math.h>
#include <stdio.h>

#define ROWS 6
#define COLUMNS 8
#define SWEEPS_PER_TEST 10
#define MOST_SWEEPS 10000
#define TOLERANCE 1e-9

/* Sweeps use the two halves in turn. A neighbour needs this strip's edge to go on, so it is never
 * more than a sweep ahead, and cannot overwrite a halo that is still being read. */
struct strip {
    /* The outer rows are halos, or the boundary at the grid's ends; the outer columns always are.
     */
    double cells[2][ROWS + 2][COLUMNS + 2];
    uint64_t arrived[2];
};

static void require(comm_status_t status) {
    if (status != COMM_OK) {
        comm_abort(1);
    }
}

/* Its Laplacian is 6, on the grid as well as off it. */
static double solution(int row, int column) {
    const double y = comm_here() * ROWS + row;
    return y * y + 2.0 * column * column;
}

static void set_boundary(struct strip *mine) {
    for (int row = 0; row <= ROWS + 1; row++) {
        const int is_end = (row == 0 && comm_here() == 0) ||
                           (row == ROWS + 1 && comm_here() == comm_num_locales() - 1);
        for (int column = 0; column <= COLUMNS + 1; column++) {
            if (is_end || column == 0 || column == COLUMNS + 1) {
                mine->cells[0][row][column] = mine->cells[1][row][column] = solution(row, column);
            }
        }
    }
}

/* Returns how many neighbours there are on that side. */
static unsigned send_edge(struct strip *mine, int half, int locale, int halo, int edge) {
    if (locale < 0 || locale >= comm_num_locales()) {
        return 0;
    }
    struct strip *const theirs = comm_on(mine, locale);
    require(comm_copy_signal(&theirs->cells[half][halo][1], &mine->cells[half][edge][1], COLUMNS,
                             &theirs->arrived[half], 1, COMM_SIGNAL_ADD, COMM_UNORDERED));
    return 1;
}

/* Returns the largest change to a cell. */
static double sweep(struct strip *mine, int number) {
    const int half = number % 2;
    const uint64_t neighbours = send_edge(mine, half, comm_here() - 1, ROWS + 1, 1) +
                                send_edge(mine, half, comm_here() + 1, 0, ROWS);
    require(
        comm_wait_until(&mine->arrived[half], COMM_GE, neighbours * (uint64_t)(number / 2 + 1)));

    double(*const old)[COLUMNS + 2] = mine->cells[half];
    double change = 0;
    for (int row = 1; row <= ROWS; row++) {
        for (int column = 1; column <= COLUMNS; column++) {
            const double value = (old[row - 1][column] + old[row + 1][column] +
                                  old[row][column - 1] + old[row][column + 1] - 6) /
                                 4;
            change = fmax(change, fabs(value - old[row][column]));
            mine->cells[1 - half][row][column] = value;
        }
    }
    return change;
}

int main(void) {
    if (comm_init() != COMM_OK) {
        return 1;
    }
    struct strip *const mine = comm_alloc(1, sizeof *mine, COMM_HOST);
    if (!mine) {
        comm_abort(1);
    }
    set_boundary(mine);

    int sweeps = 0;
    for (double change = INFINITY; change > TOLERANCE && sweeps < MOST_SWEEPS;) {
        for (int i = 0; i < SWEEPS_PER_TEST; i++) {
            change = sweep(mine, sweeps++);
        }
        require(comm_all_reduce(COMM_TEAM_ALL, &change, &change, 1, COMM_MAX, 0));
    }

    int right = 1;
    for (int row = 1; row <= ROWS; row++) {
        for (int column = 1; column <= COLUMNS; column++) {
            right &= fabs(mine->cells[sweeps % 2][row][column] - solution(row, column)) < 1e-6;
        }
    }
    printf("locale %d took %d sweeps: %s\n", comm_here(), sweeps, right ? "verified" : "WRONG");
    return comm_finalize() != COMM_OK || !right;
}
