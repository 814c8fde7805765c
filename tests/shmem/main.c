/* Every family of OpenSHMEM calls, in a job of any size. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool static_arena;

START_TEST(the_job_starts_and_describes_itself) {
    EXPECT(shmem_my_pe() == -1);
    support_start(static_arena);
    EXPECT(me == comm_here() && pes == comm_num_locales());
    EXPECT(_my_pe() == me && _num_pes() == pes);
    EXPECT(shmem_pe_accessible(next) && !shmem_pe_accessible(pes) && !shmem_pe_accessible(-1));
    int level = 0;
    int major = 0;
    int minor = 0;
    char name[SHMEM_MAX_NAME_LEN];
    shmem_query_thread(&level);
    shmem_info_get_version(&major, &minor);
    shmem_info_get_name(name);
    EXPECT(level == SHMEM_THREAD_MULTIPLE && major == 1 && minor == 5);
    ck_assert_str_eq(name, SHMEM_VENDOR_STRING);
}
END_TEST

START_TEST(finalize_completes_puts) {
    static int last_word;
    shmem_int_p(&last_word, me + 1, next);
    shmem_finalize();
    EXPECT(last_word == previous + 1);
}
END_TEST

int main(int argc, char **argv) {
    static_arena = argc == 2 && strcmp(argv[1], "static") == 0;
    if (argc != 2 || (!static_arena && strcmp(argv[1], "heap") != 0)) {
        (void)fprintf(stderr, "usage: %s heap|static\n", argv[0]);
        return EXIT_FAILURE;
    }
    harness_run_together(the_job_starts_and_describes_itself);
    suite_memory();
    suite_rma();
    suite_atomics();
    suite_waits();
    suite_ordering();
    suite_shortcuts();
    suite_teams();
    suite_collectives();
    harness_run(finalize_completes_puts);
    return EXIT_SUCCESS;
}
