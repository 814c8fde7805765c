/* The ways in which a job of OpenSHMEM ends, one to a run. endings.sh checks status and output. */
#include "../support/system.h"

#include <shmem.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long word;
static long work[SHMEM_SYNC_SIZE];
static void *block;
static const char *wanted;

static int is(const char *name) {
    return strcmp(wanted, name) == 0;
}

/* Each of these ends the job. */
static void misuse(void) {
    static const long constant = 1;
    long automatic = 0;
    shmem_ctx_t context = SHMEM_CTX_INVALID;
    if (is("bad_pe")) {
        shmem_long_p(&word, 1, 2);
    } else if (is("negative_pe")) {
        shmem_long_atomic_fetch(&word, -1);
    } else if (is("stack")) {
        shmem_getmem(&word, &automatic, 8, 1);
    } else if (is("constant")) {
        shmem_long_p((long *)&constant, 1, 1);
    } else if (is("constant_swap")) {
        shmem_long_atomic_swap((long *)&constant, 1, 0);
    } else if (is("constant_pe")) {
        shmem_long_atomic_fetch(&constant, 1);
    } else if (is("overrun")) {
        shmem_putmem(&word, calloc(64, 1 << 20), 64 << 20, 1);
        shmem_quiet();
    } else if (is("context")) {
        shmem_ctx_long_p(context, &word, 1, 0);
    } else if (is("team_pe")) {
        shmem_team_create_ctx(SHMEM_TEAM_SHARED, 0, &context);
        shmem_ctx_long_p(context, &word, 1, 5);
    } else if (is("comparison")) {
        shmem_long_wait_until(&word, 17, 0);
    } else if (is("free")) {
        shmem_free(&word);
    } else if (is("outsider")) {
        shmem_barrier(1, 0, 1, work);
    } else if (is("unlock")) {
        shmem_clear_lock(&word);
    }
}

/* PE 1 leaves a line in its buffer and waits for ever. */
static void exit_globally(int status) {
    (void)setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    if (shmem_my_pe() == 1) {
        printf("PE 1 was flushed\n");
    }
    shmem_barrier_all();
    if (shmem_my_pe() == 0) {
        shmem_global_exit(status);
    }
    system_sleep(1000);
}

/* PE 1 cannot flush, and PE 2 reads from it while PE 0 waits for that. */
static void exit_beside_stuck_stream(void) {
    if (shmem_my_pe() == 1) {
        flockfile(stdout);
    }
    shmem_barrier_all();
    if (shmem_my_pe() == 0) {
        shmem_global_exit(7);
    } else if (shmem_my_pe() == 2) {
        system_sleep(0.5);
        (void)fprintf(stderr, "PE 1 answered %ld\n", shmem_long_g(&word, 1));
    }
    system_sleep(1000);
}

static void *read_for_ever(void *unused) {
    int ends[2];
    FILE *const stream = pipe(ends) == 0 ? fdopen(ends[0], "r") : NULL;
    if (stream == NULL || fgetc(stream) == EOF) {
        abort();
    }
    (void)fclose(stream);
    return unused;
}

static void report_word(void) {
    shmem_free(block);
    shmem_finalize();
    printf("the word is %ld\n", word);
}

/* Every window of neighbouring PEs. Each of the middle PEs is in more than are kept. */
static void meet_in_many_sets(void) {
    const int me = shmem_my_pe();
    for (int start = 0; start <= me; start++) {
        for (int size = me - start + 1; start + size <= shmem_n_pes(); size++) {
            word = 1;
            shmem_long_sum_to_all(&word, &word, 1, start, 0, size, work, work);
            if (word != size) {
                shmem_global_exit(EXIT_FAILURE);
            }
        }
    }
}

/* The first start must fail for the variable's sake, and the third for being late. */
static int start_thrice(const char *variable) {
    int provided = -1;
    const int first = shmem_init_thread(SHMEM_THREAD_SINGLE, &provided);
    if (first == 0 || shmem_my_pe() != -1 || unsetenv(variable) != 0 ||
        shmem_init_thread(SHMEM_THREAD_SINGLE, &provided) != 0) {
        return 2;
    }
    shmem_finalize();
    return shmem_init_thread(SHMEM_THREAD_SINGLE, &provided) != 0 ? EXIT_SUCCESS : 3;
}

int main(int argc, char **argv) {
    wanted = argc > 1 ? argv[1] : "";
    if (is("early")) {
        shmem_long_p(&word, 1, 0);
    } else if (is("init_thread")) {
        return start_thrice(argv[2]);
    } else if (is("start_pes")) {
        /* It runs after the library's own handler. */
        (void)atexit(report_word);
        start_pes(0);
        start_pes(0);
        block = shmalloc(8);
        system_sleep(0.2 * _my_pe());
        shmem_long_add(&word, 20 + _my_pe(), 0);
        return EXIT_SUCCESS;
    }
    shmem_init();
    const int me = shmem_my_pe();
    if (is("global_exit")) {
        exit_globally((int)strtol(argv[2], NULL, 10));
    } else if (is("exit_beside_reader")) {
        system_start_thread(read_for_ever, NULL);
        system_sleep(0.2);
        shmem_global_exit(6);
    } else if (is("exit_beside_stuck_stream")) {
        exit_beside_stuck_stream();
    } else if (is("sizes")) {
        shmem_malloc(8 + (size_t)me);
    } else if (is("early_exit") && me == 1) {
        return EXIT_SUCCESS;
    } else if (is("early_exit")) {
        shmem_barrier_all();
        shmem_global_exit(EXIT_SUCCESS);
    } else if (is("many_sets")) {
        meet_in_many_sets();
    } else if (me == 1 && is("failure")) {
        return 3;
    } else if (me == 1 && (is("wait_for_lost") || is("test_for_lost"))) {
        (void)raise(SIGKILL);
    } else if (is("wait_for_lost") || is("wait_in_vain") || is("failure")) {
        shmem_long_wait_until_any(&word, 1, NULL, SHMEM_CMP_EQ, 1);
    } else if (is("test_for_lost")) {
        while (!shmem_long_test(&word, SHMEM_CMP_EQ, 1)) {
        }
    } else if (me == 0) {
        misuse();
    }
    shmem_finalize();
    if (is("late")) {
        shmem_barrier_all();
    }
    puts("finalized");
    return EXIT_SUCCESS;
}
