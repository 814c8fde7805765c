/* Making, using and freeing teams. */
#include "suites.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEAM_LIMIT 1024
#define THREADS 3

static comm_team_t split(comm_team_t parent, int color, int key) {
    comm_team_t team = COMM_TEAM_NONE;
    REQUIRE_OK(comm_team_split(parent, color, key, &team));
    return team;
}

static void expect_to_work(comm_team_t team) {
    int sum = 1;
    REQUIRE_OK(comm_all_reduce(team, &sum, &sum, 1, COMM_SUM, 0));
    REQUIRE(sum == comm_team_size(team), "a team of %d counted %d", comm_team_size(team), sum);
}

START_TEST(a_split_ranks_by_key_and_then_as_the_parent_does) {
    const int here = comm_here();
    const comm_team_t backwards = split(COMM_TEAM_ALL, here % 2 * INT32_MAX, INT32_MAX - here);
    const int size = (comm_num_locales() + 1 - here % 2) / 2;
    ck_assert_int_eq(comm_team_size(backwards), size);
    ck_assert_int_eq(comm_team_rank(backwards), size - 1 - here / 2);
    const comm_team_t again =
        split(backwards, 7, comm_team_rank(backwards) == size - 1 ? INT32_MIN : 1);
    for (int rank = 0; rank < size; rank++) {
        ck_assert_int_eq(comm_team_locale(backwards, rank), 2 * (size - 1 - rank) + here % 2);
        ck_assert_int_eq(comm_team_locale(again, (rank + 1) % size),
                         comm_team_locale(backwards, rank));
    }
    /* A team outlives its parent. */
    REQUIRE_OK(comm_team_free(backwards));
    expect_to_work(again);
    REQUIRE_OK(comm_team_free(again));
}
END_TEST

START_TEST(a_negative_color_joins_no_team) {
    const comm_team_t team = split(COMM_TEAM_NODE, comm_here() % 2 == 0 ? -5 : 0, 0);
    ck_assert_int_eq(team == COMM_TEAM_NONE, comm_here() % 2 == 0);
    if (team != COMM_TEAM_NONE) {
        expect_to_work(team);
    }
    REQUIRE_OK(comm_team_free(team));
}
END_TEST

START_TEST(a_freed_team_is_not_mistaken_for_a_new_one) {
    const comm_team_t freed = split(COMM_TEAM_ALL, 0, 0);
    REQUIRE_OK(comm_team_free(freed));
    comm_team_t team = split(COMM_TEAM_ALL, 0, 0);
    int word = 0;
    EXPECT_ERROR(comm_barrier(freed), COMM_ERR_ARGUMENT);
    ck_assert_ptr_nonnull(strstr(comm_last_error(), "freed"));
    EXPECT_ERROR(comm_barrier_start(freed), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_all_reduce(freed, &word, &word, 1, COMM_SUM, 0), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_broadcast(freed, &word, 1, 0, COMM_NONBLOCKING), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_team_size(freed), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_team_split(freed, 0, 0, &team), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_team_free(freed), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_team_free(COMM_TEAM_ALL), COMM_ERR_ARGUMENT);
    EXPECT_ERROR(comm_team_free(COMM_TEAM_NODE), COMM_ERR_ARGUMENT);
    expect_to_work(team);
    REQUIRE_OK(comm_team_free(team));
}
END_TEST

START_TEST(what_the_root_sent_outlasts_its_team) {
    const comm_team_t team = split(COMM_TEAM_ALL, 0, 0);
    system_sleep(comm_here() > 0 ? 0.02 : 0);
    trial_run((struct trial){.team = team, .call = CALL_BROADCAST, .count = 1000});
    REQUIRE_OK(comm_team_free(team));
}
END_TEST

START_TEST(the_limit_on_teams_fails_a_split_everywhere) {
    static comm_team_t teams[TEAM_LIMIT];
    const bool crowded = comm_here() == comm_num_locales() - 1;
    const int shared = (int)system_number("TEST_TEAMS", 300);
    int count = 0;
    while (count < shared) {
        teams[count++] = split(COMM_TEAM_ALL, 0, 0);
    }
    teams[count++] = split(COMM_TEAM_ALL, comm_here(), 0);
    for (; crowded && count < TEAM_LIMIT - 2; count++) {
        teams[count] = split(teams[shared], 0, 0);
    }
    comm_team_t extra = COMM_TEAM_ALL;
    EXPECT_ERROR(comm_team_split(COMM_TEAM_ALL, 0, 0, &extra), COMM_ERR_MEMORY);
    ck_assert_int_eq(extra, COMM_TEAM_NONE);
    EXPECT_ERROR(comm_team_split(COMM_TEAM_ALL, 0, 0, crowded ? NULL : &extra), COMM_ERR_ARGUMENT);
    for (int i = 0; i < count; i++) {
        expect_to_work(teams[i]);
        REQUIRE_OK(comm_team_free(teams[i]));
    }
}
END_TEST

/* What the library's file of shared memory holds, mapped or not. */
static size_t shared_bytes(void) {
    DIR *const descriptors = opendir("/proc/self/fd");
    REQUIRE(descriptors != NULL, "cannot list the descriptors");
    size_t bytes = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(descriptors)) != NULL;) {
        char target[64] = "";
        struct stat file;
        if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) > 0 &&
            strstr(target, "memfd:communication") != NULL &&
            fstatat(dirfd(descriptors), entry->d_name, &file, 0) == 0) {
            bytes += (size_t)file.st_size;
        }
    }
    closedir(descriptors);
    return bytes;
}

START_TEST(teams_come_and_go_in_flat_memory) {
    const int rounds = 7 * (int)system_number("TEST_TEAMS", 300);
    size_t shared = 0;
    size_t own = 0;
    for (int round = 0; round < rounds; round++) {
        if (round == rounds / 4) {
            shared = shared_bytes();
            own = system_memory("RssAnon");
        }
        const comm_team_t team = split(COMM_TEAM_ALL, 0, (comm_here() + round) % 2);
        expect_to_work(team);
        REQUIRE_OK(comm_team_free(team));
    }
    ck_assert_uint_gt(shared, 0);
    ck_assert_uint_le(shared_bytes(), shared + 2 * (size_t)(comm_num_locales() + 2) * MIB);
    ck_assert(ALLOCATOR_HOARDS || system_memory("RssAnon") < own + MIB);
}
END_TEST

static void *use_team(void *argument) {
    const comm_team_t parent = *(const comm_team_t *)argument;
    for (uint32_t i = 0; parent != COMM_TEAM_NONE && i < 5; i++) {
        const comm_team_t team = split(parent, 0, -comm_here());
        for (enum call call = 0; call < CALLS; call++) {
            trial_run((struct trial){.team = call % 2 == 0 ? team : parent,
                                     .call = call,
                                     .count = i % 2 == 0 ? 7 : 9000,
                                     .seed = i,
                                     .origin = ORIGIN_MIXED,
                                     .flags = (i + call) % 3 == 0 ? COMM_NONBLOCKING : 0});
        }
        REQUIRE_OK(comm_team_free(team));
    }
    return NULL;
}

START_TEST(threads_use_overlapping_teams_at_once) {
    comm_team_t teams[THREADS] = {split(COMM_TEAM_ALL, 0, 0), team_scrambled(),
                                  split(COMM_TEAM_ALL, (comm_here() + 1) / 2, 0)};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        threads[i] = system_start_thread(use_team, &teams[(i + comm_here()) % THREADS]);
    }
    for (int i = 0; i < THREADS; i++) {
        system_join_thread(threads[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        REQUIRE_OK(comm_team_free(teams[i]));
    }
}
END_TEST

void suite_teams(void) {
    harness_run_together(a_split_ranks_by_key_and_then_as_the_parent_does);
    harness_run_together(a_negative_color_joins_no_team);
    harness_run_together(a_freed_team_is_not_mistaken_for_a_new_one);
    harness_run_together(what_the_root_sent_outlasts_its_team);
    harness_run_together(teams_come_and_go_in_flat_memory);
    harness_run_together(the_limit_on_teams_fails_a_split_everywhere);
    harness_run_together(threads_use_overlapping_teams_at_once);
}
