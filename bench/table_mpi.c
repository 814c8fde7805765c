/* Index-gather and histogram with MPI_Alltoallv, in two forms. Neither allocates while it is timed.
 *
 * The textbook form counts, sorts all its 64-bit indices by owner, and exchanges them at once.
 * The tuned form works in chunks that stay in the CPU's cache. It drops 32-bit indices into buckets
 * without counting first, prefetches the table, and keeps its own bucket away from MPI. */
#include "backend.h"
#include "table.h"

#include <math.h>
#include <string.h>

#define PREFETCH_DISTANCE 32

struct buffers {
    int here;
    int size;
    /* Accesses per exchange in the tuned form, and the room in each of its buckets. */
    size_t chunk;
    /* One of each per process. */
    int *send_counts;
    int *send_starts;
    int *receive_counts;
    int *receive_starts;
    int *cursors;
    /* Indices out and in, then values out and in. */
    void *asked;
    void *wanted;
    long *answers;
    long *answered;
};

/* Room for the worst case, of which only the pages in use ever become real. */
static struct buffers buffers_open(size_t chunk) {
    const size_t size = (size_t)backend_size();
    const size_t bytes = size * chunk * sizeof(long);
    return (struct buffers){
        .here = backend_rank(),
        .size = (int)size,
        .chunk = chunk,
        .send_counts = harness_allocate(size * sizeof(int)),
        .send_starts = harness_allocate(size * sizeof(int)),
        .receive_counts = harness_allocate(size * sizeof(int)),
        .receive_starts = harness_allocate(size * sizeof(int)),
        .cursors = harness_allocate(size * sizeof(int)),
        .asked = harness_allocate(bytes),
        .wanted = harness_allocate(bytes),
        .answers = harness_allocate(bytes),
        .answered = harness_allocate(bytes),
    };
}

static void buffers_close(struct buffers *buffers) {
    free(buffers->send_counts);
    free(buffers->send_starts);
    free(buffers->receive_counts);
    free(buffers->receive_starts);
    free(buffers->cursors);
    free(buffers->asked);
    free(buffers->wanted);
    free(buffers->answers);
    free(buffers->answered);
}

/* Returns the total. */
static int running_sums(int starts[], const int counts[], int size) {
    int total = 0;
    for (int rank = 0; rank < size; rank++) {
        starts[rank] = total;
        total += counts[rank];
    }
    return total;
}

static void rewind_cursors(const struct buffers *b) {
    memcpy(b->cursors, b->send_starts, (size_t)b->size * sizeof *b->cursors);
}

/* Returns how many came in. */
static int exchange_indices(const struct buffers *b, MPI_Datatype type) {
    MPI_Alltoall(b->send_counts, 1, MPI_INT, b->receive_counts, 1, MPI_INT, MPI_COMM_WORLD);
    const int received = running_sums(b->receive_starts, b->receive_counts, b->size);
    MPI_Alltoallv(b->asked, b->send_counts, b->send_starts, type, b->wanted, b->receive_counts,
                  b->receive_starts, type, MPI_COMM_WORLD);
    return received;
}

/* Values come back in the order asked, so a second walk over the indices finds each one's place. */
static void return_values(const struct table *shared, size_t first, size_t count) {
    const struct table table = *shared;
    const struct buffers b = *(struct buffers *)table.state;
    MPI_Alltoallv(b.answers, b.receive_counts, b.receive_starts, MPI_LONG, b.answered,
                  b.send_counts, b.send_starts, MPI_LONG, MPI_COMM_WORLD);
    rewind_cursors(&b);
    for (size_t at = first; at < first + count; at++) {
        table.results[at] = b.answered[b.cursors[table.indices[at] >> table.shift]++];
    }
}

/* ---- Textbook ---- */

static int textbook_ask(const struct table *shared) {
    const struct table table = *shared;
    const struct buffers b = *(struct buffers *)table.state;
    uint64_t *const asked = b.asked;
    memset(b.send_counts, 0, (size_t)b.size * sizeof *b.send_counts);
    for (size_t at = 0; at < TABLE_ACCESSES; at++) {
        b.send_counts[table.indices[at] >> table.shift]++;
    }
    running_sums(b.send_starts, b.send_counts, b.size);
    rewind_cursors(&b);
    for (size_t at = 0; at < TABLE_ACCESSES; at++) {
        const size_t index = table.indices[at];
        asked[b.cursors[index >> table.shift]++] = index & table.mask;
    }
    return exchange_indices(&b, MPI_UINT64_T);
}

static void textbook_gather(const struct table *table) {
    const struct buffers b = *(struct buffers *)table->state;
    const uint64_t *const wanted = b.wanted;
    const long *const mine = table->mine;
    const int received = textbook_ask(table);
    for (int at = 0; at < received; at++) {
        b.answers[at] = mine[wanted[at]];
    }
    return_values(table, 0, TABLE_ACCESSES);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void textbook_histogram(const struct table *table) {
    const uint64_t *const wanted = ((struct buffers *)table->state)->wanted;
    long *const mine = table->mine;
    const int received = textbook_ask(table);
    for (int at = 0; at < received; at++) {
        mine[wanted[at]]++;
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/* ---- Tuned ---- */

/* Returns how many came in. This process's own stay in their bucket, and `own` is their number. */
static int tuned_ask(const struct table *shared, size_t first, int *own) {
    const struct table table = *shared;
    const struct buffers b = *(struct buffers *)table.state;
    uint32_t *const asked = b.asked;
    for (int rank = 0; rank < b.size; rank++) {
        b.send_starts[rank] = rank * (int)b.chunk;
    }
    rewind_cursors(&b);
    for (size_t at = first; at < first + b.chunk; at++) {
        const size_t index = table.indices[at];
        asked[b.cursors[index >> table.shift]++] = (uint32_t)(index & table.mask);
    }
    for (int rank = 0; rank < b.size; rank++) {
        b.send_counts[rank] = b.cursors[rank] - b.send_starts[rank];
    }
    *own = b.send_counts[b.here];
    b.send_counts[b.here] = 0;
    return exchange_indices(&b, MPI_UINT32_T);
}

static void look_up(long *values, const long *mine, const uint32_t *places, int count) {
    int at = 0;
    for (; at + PREFETCH_DISTANCE < count; at++) {
        __builtin_prefetch(&mine[places[at + PREFETCH_DISTANCE]]);
        values[at] = mine[places[at]];
    }
    for (; at < count; at++) {
        values[at] = mine[places[at]];
    }
}

static void count_in(long *mine, const uint32_t *places, int count) {
    int at = 0;
    for (; at + PREFETCH_DISTANCE < count; at++) {
        __builtin_prefetch(&mine[places[at + PREFETCH_DISTANCE]], 1);
        mine[places[at]]++;
    }
    for (; at < count; at++) {
        mine[places[at]]++;
    }
}

static void tuned_gather(const struct table *table) {
    const struct buffers *const b = table->state;
    const size_t bucket = (size_t)b->here * b->chunk;
    for (size_t first = 0; first < TABLE_ACCESSES; first += b->chunk) {
        int own = 0;
        look_up(b->answers, table->mine, b->wanted, tuned_ask(table, first, &own));
        look_up(b->answered + bucket, table->mine, (uint32_t *)b->asked + bucket, own);
        return_values(table, first, b->chunk);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void tuned_histogram(const struct table *table) {
    const struct buffers *const b = table->state;
    const size_t bucket = (size_t)b->here * b->chunk;
    for (size_t first = 0; first < TABLE_ACCESSES; first += b->chunk) {
        int own = 0;
        count_in(table->mine, b->wanted, tuned_ask(table, first, &own));
        count_in(table->mine, (uint32_t *)b->asked + bucket, own);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/* ---- Workloads ---- */

typedef double (*table_timer_t)(const struct task *task, table_pass_t pass, long *mine,
                                void *state);

/* The best chunk depends on the machine, so the tuned form is given its best of several. */
static void time_form(const struct task *task, table_timer_t timer, table_pass_t pass, bool tuned) {
    static const size_t whole[] = {TABLE_ACCESSES, 0};
    static const size_t chunks[] = {1 << 14, 1 << 16, 1 << 18, 0};
    if (task->bytes / sizeof(long) > UINT32_MAX) {
        harness_fail(task->key, "the size must be 16 GiB or less");
    }
    long *const mine = harness_allocate(task->bytes);
    double best = HUGE_VAL;
    for (const size_t *chunk = tuned ? chunks : whole; *chunk; chunk++) {
        struct buffers buffers = buffers_open(*chunk);
        const double seconds = timer(task, pass, mine, &buffers);
        best = seconds < best ? seconds : best;
        buffers_close(&buffers);
    }
    if (backend_rank() == ORIGIN) {
        harness_report_time(task, "copy", best);
    }
    free(mine);
}

static void gather(const struct task *task) {
    time_form(task, table_time_gather, textbook_gather, false);
}

static void histogram(const struct task *task) {
    time_form(task, table_time_histogram, textbook_histogram, false);
}

static void gather_tuned(const struct task *task) {
    time_form(task, table_time_gather, tuned_gather, true);
}

static void histogram_tuned(const struct task *task) {
    time_form(task, table_time_histogram, tuned_histogram, true);
}

const struct workload table_workloads[] = {
    {"gather", gather},
    {"histogram", histogram},
    {"gather-tuned", gather_tuned},
    {"histogram-tuned", histogram_tuned},
    {0},
};
