/* A 7-point stencil on a periodic 3-D grid, of which every locale holds a cube.
 *
 * Each step, a locale sends its six faces with a signal on each, and waits for its neighbours'.
 * There is no barrier: a locale waits only for those whose data it needs. */
#include <communication.h>

#include <stdbool.h>
#include <stdio.h>

#define SIDE 8
#define STEPS 6
/* The cube has a layer of ghost cells all round. */
#define PITCH (SIDE + 2)
#define CELLS (PITCH * PITCH * PITCH)
#define FACES 6

static const ptrdiff_t strides[3] = {PITCH * PITCH, PITCH, 1};

/* A neighbour can be one step ahead and no more, as it needs this locale's faces to go on. So
 * two inboxes, used in turn, are enough to keep it from overwriting what has not been read. */
struct inbox {
    uint64_t faces[FACES][SIDE * SIDE];
    uint64_t arrived;
};

/* The locales form a box, and this is where one lies in it. */
struct position {
    int extent[3];
    int at[3];
};

static void require(comm_status_t status) {
    if (status < 0) {
        comm_abort(1);
    }
}

/* Deals the prime factors of the number of locales to the axes. */
static struct position find_position(void) {
    struct position position = {.extent = {1, 1, 1}};
    for (int left = comm_num_locales(), factor = 2, axis = 0; left > 1; factor++) {
        for (; left % factor == 0; left /= factor) {
            position.extent[axis++ % 3] *= factor;
        }
    }
    for (int axis = 2, rest = comm_here(); axis >= 0; rest /= position.extent[axis--]) {
        position.at[axis] = rest % position.extent[axis];
    }
    return position;
}

/* Faces 2a and 2a + 1 are the low and the high one along axis a. */
static int neighbour(struct position position, int face) {
    const int axis = face / 2;
    const int extent = position.extent[axis];
    position.at[axis] = (position.at[axis] + (face % 2 ? 1 : extent - 1)) % extent;
    return (position.at[0] * position.extent[1] + position.at[1]) * position.extent[2] +
           position.at[2];
}

/* Copies between a dense buffer and the layer that is `depth` cells in from a face's ghosts. */
static void move_layer(uint64_t *cube, uint64_t *buffer, int face, int depth, bool into_cube) {
    const int axis = face / 2;
    const ptrdiff_t sparse[] = {strides[axis == 0 ? 1 : 0], strides[axis == 2 ? 1 : 2]};
    const ptrdiff_t dense[] = {SIDE, 1};
    const size_t counts[] = {SIDE, SIDE};
    const ptrdiff_t level = face % 2 ? PITCH - 1 - depth : depth;
    uint64_t *const layer = cube + level * strides[axis] + sparse[0] + sparse[1];
    require(into_cube ? comm_copy_strided(layer, buffer, sparse, dense, counts, 2, 0)
                      : comm_copy_strided(buffer, layer, dense, sparse, counts, 2, 0));
}

static void exchange(struct position position, uint64_t *cube, struct inbox *inboxes, int step) {
    struct inbox *const inbox = &inboxes[step % 2];
    uint64_t outbox[FACES][SIDE * SIDE];
    comm_status_t sent[FACES];
    for (int face = 0; face < FACES; face++) {
        struct inbox *const theirs = comm_on(inbox, neighbour(position, face));
        move_layer(cube, outbox[face], face, 1, false);
        /* This locale's high face is its neighbour's low one. */
        sent[face] = comm_copy_signal(theirs->faces[face ^ 1], outbox[face], SIDE * SIDE,
                                      &theirs->arrived, 1, COMM_SIGNAL_ADD, COMM_NONBLOCKING);
        require(sent[face]);
    }
    require(comm_wait_until(&inbox->arrived, COMM_GE, FACES * (uint64_t)(step / 2 + 1)));
    for (int face = 0; face < FACES; face++) {
        move_layer(cube, inbox->faces[face], face, 0, true);
    }
    /* The outbox must outlast the copies from it. */
    require(comm_wait_all(sent, FACES));
}

static ptrdiff_t cell(int number) {
    return (number / (SIDE * SIDE) + 1) * strides[0] + (number / SIDE % SIDE + 1) * strides[1] +
           number % SIDE + 1;
}

/* Every cell becomes the sum of its three lower neighbours and twice its three upper ones, plus
 * itself. The weights differ so that a face on the wrong side changes the result. */
static void sweep(uint64_t *next, const uint64_t *cube) {
    for (int number = 0; number < SIDE * SIDE * SIDE; number++) {
        const ptrdiff_t at = cell(number);
        next[at] = cube[at];
        for (int axis = 0; axis < 3; axis++) {
            next[at] += cube[at - strides[axis]] + 2 * cube[at + strides[axis]];
        }
    }
}

/* The grid starts as a sum of one profile per axis, and the stencil keeps that form: along the
 * other two axes a profile is constant, so there it only gains 3 times its value from each. */
static uint64_t profile(int axis, int length, int at, int steps) {
    if (steps == 0) {
        const uint64_t place = (uint64_t)((at + STEPS * length) % length);
        return (place + 1) * (place + 1) * (uint64_t)(axis + 1);
    }
    return profile(axis, length, at - 1, steps - 1) + 7 * profile(axis, length, at, steps - 1) +
           2 * profile(axis, length, at + 1, steps - 1);
}

/* What a cell holds after some steps, worked out without any other locale. */
static uint64_t exact(struct position position, int number, int steps) {
    uint64_t sum = 0;
    for (int axis = 2; axis >= 0; axis--, number /= SIDE) {
        sum += profile(axis, position.extent[axis] * SIDE, position.at[axis] * SIDE + number % SIDE,
                       steps);
    }
    return sum;
}

int main(void) {
    static uint64_t cubes[2][CELLS];
    if (comm_init() != COMM_OK) {
        return 1;
    }
    struct inbox *const inboxes = comm_alloc(2, sizeof *inboxes, COMM_HOST);
    if (!inboxes) {
        comm_abort(1);
    }
    const struct position position = find_position();
    for (int number = 0; number < SIDE * SIDE * SIDE; number++) {
        cubes[0][cell(number)] = exact(position, number, 0);
    }

    for (int step = 0; step < STEPS; step++) {
        exchange(position, cubes[step % 2], inboxes, step);
        sweep(cubes[(step + 1) % 2], cubes[step % 2]);
    }

    int wrong = 0;
    for (int number = 0; number < SIDE * SIDE * SIDE; number++) {
        wrong += cubes[STEPS % 2][cell(number)] != exact(position, number, STEPS);
    }
    printf("locale %d of %d x %d x %d took %d steps: %s\n", comm_here(), position.extent[0],
           position.extent[1], position.extent[2], STEPS, wrong ? "WRONG" : "verified");
    return comm_finalize() != COMM_OK || wrong;
}
