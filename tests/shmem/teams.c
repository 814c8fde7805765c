/* Teams and contexts. */
#include "support.h"

static bool splits(shmem_team_t parent, int start, int stride, int size, shmem_team_t *team) {
    *team = SHMEM_TEAM_WORLD;
    return shmem_team_split_strided(parent, start, stride, size, NULL, 0, team) == 0;
}

/* The team must be the PEs `start + i * stride` of the world. */
static void expect_members(shmem_team_t team, int start, int stride, int size) {
    EXPECT(shmem_team_n_pes(team) == size);
    EXPECT(start + shmem_team_my_pe(team) * stride == me);
    int members = 0;
    for (int pe = 0; pe < pes; pe++) {
        const int rank = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, team);
        members += rank >= 0;
        EXPECT(rank == -1 || (start + rank * stride == pe &&
                              shmem_team_translate_pe(team, rank, SHMEM_TEAM_WORLD) == pe));
    }
    EXPECT(members == size);
    EXPECT(shmem_team_translate_pe(team, size, SHMEM_TEAM_WORLD) == -1);
    EXPECT(shmem_sync(team) == 0);
}

START_TEST(every_triplet_makes_its_team) {
    for (int start = 0; start < pes; start++) {
        for (int stride = -2; stride <= 3; stride += stride == -1 ? 2 : 1) {
            const int size = 1 + (stride > 0 ? (pes - 1 - start) / stride : start / -stride);
            shmem_team_t team = SHMEM_TEAM_INVALID;
            EXPECT(splits(SHMEM_TEAM_WORLD, start, stride, size, &team));
            if ((me - start) % stride == 0 && (me - start) / stride >= 0) {
                expect_members(team, start, stride, size);
            } else {
                EXPECT(team == SHMEM_TEAM_INVALID);
            }
            shmem_team_destroy(team);
            EXPECT(!splits(SHMEM_TEAM_WORLD, start, stride, size + 1, &team));
            EXPECT(team == SHMEM_TEAM_INVALID);
        }
    }
}
END_TEST

START_TEST(a_grid_has_rows_and_columns_which_split_again) {
    for (int width = 1; width <= pes + 1; width++) {
        shmem_team_t row = SHMEM_TEAM_INVALID;
        shmem_team_t column = SHMEM_TEAM_INVALID;
        shmem_team_t top = SHMEM_TEAM_INVALID;
        const shmem_team_config_t config = {.num_contexts = 3};
        EXPECT(shmem_team_split_2d(SHMEM_TEAM_WORLD, width, &config, SHMEM_TEAM_NUM_CONTEXTS, &row,
                                   &config, 0, &column) == 0);
        const int x = me % width;
        expect_members(row, me - x, 1, pes - (me - x) < width ? pes - (me - x) : width);
        expect_members(column, x, width, (pes - x + width - 1) / width);
        EXPECT(shmem_team_translate_pe(row, x, column) == me / width);
        shmem_team_config_t got = {-1};
        EXPECT(shmem_team_get_config(row, SHMEM_TEAM_NUM_CONTEXTS, &got) == 0);
        EXPECT(got.num_contexts == 3);
        EXPECT(shmem_team_get_config(column, SHMEM_TEAM_NUM_CONTEXTS, &got) == 0);
        EXPECT(got.num_contexts == 0);
        EXPECT(splits(column, 0, 0, 1, &top));
        EXPECT((top != SHMEM_TEAM_INVALID) == (me == x));
        shmem_team_destroy(column);
        shmem_team_destroy(row);
        shmem_team_destroy(top);
    }
}
END_TEST

START_TEST(the_shared_team_is_the_pes_that_shmem_ptr_reaches) {
    int *const word = shmem_malloc(sizeof *word);
    *word = me;
    shmem_barrier_all();
    for (int pe = 0; pe < pes; pe++) {
        const int *const twin = shmem_ptr(word, pe);
        const int rank = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED);
        EXPECT((twin != NULL) == (rank >= 0));
        EXPECT(shmem_team_ptr(SHMEM_TEAM_SHARED, word, rank) == twin);
        EXPECT(twin == NULL || *twin == pe);
    }
    shmem_free(word);
}
END_TEST

START_TEST(invalid_handles_get_the_answers_of_the_specification) {
    shmem_team_t team = SHMEM_TEAM_WORLD;
    shmem_team_t other = SHMEM_TEAM_WORLD;
    shmem_ctx_t context = SHMEM_CTX_DEFAULT;
    shmem_team_config_t config;
    EXPECT(shmem_team_my_pe(SHMEM_TEAM_INVALID) == -1);
    EXPECT(shmem_team_n_pes(SHMEM_TEAM_INVALID) == -1);
    EXPECT(shmem_team_translate_pe(SHMEM_TEAM_INVALID, 0, SHMEM_TEAM_WORLD) == -1);
    EXPECT(shmem_team_translate_pe(SHMEM_TEAM_WORLD, 0, SHMEM_TEAM_INVALID) == -1);
    EXPECT(shmem_team_get_config(SHMEM_TEAM_INVALID, SHMEM_TEAM_NUM_CONTEXTS, &config) != 0);
    EXPECT(!splits(SHMEM_TEAM_INVALID, 0, 1, 1, &team) &&
           !splits(SHMEM_TEAM_WORLD, 0, 1, 0, &team));
    EXPECT(shmem_team_split_2d(SHMEM_TEAM_WORLD, 0, NULL, 0, &team, NULL, 0, &other) != 0);
    EXPECT(team == SHMEM_TEAM_INVALID && other == SHMEM_TEAM_INVALID);
    EXPECT(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &context) != 0);
    EXPECT(context == SHMEM_CTX_INVALID);
    team = SHMEM_TEAM_WORLD;
    EXPECT(shmem_ctx_get_team(context, &team) != 0 && team == SHMEM_TEAM_INVALID);
    shmem_ctx_fence(context);
    shmem_ctx_quiet(context);
    shmem_ctx_destroy(context);
}
END_TEST

START_TEST(a_context_knows_its_team_and_completes_when_destroyed) {
    int *const word = arena();
    shmem_ctx_t context = SHMEM_CTX_INVALID;
    shmem_team_t team = SHMEM_TEAM_INVALID;
    EXPECT(shmem_ctx_get_team(SHMEM_CTX_DEFAULT, &team) == 0 && team == SHMEM_TEAM_WORLD);
    EXPECT(shmem_ctx_get_team(backwards, &team) == 0 && shmem_team_my_pe(team) == pes - 1 - me);
    EXPECT(shmem_ctx_create(SHMEM_CTX_NOSTORE, &context) == 0);
    EXPECT(shmem_ctx_get_team(context, &team) == 0 && team == SHMEM_TEAM_WORLD);
    *word = me + 1;
    shmem_sync_all();
    int got = 0;
    shmem_ctx_int_get_nbi(context, &got, word, 1, next);
    shmem_ctx_destroy(context);
    EXPECT(got == next + 1);
}
END_TEST

void suite_teams(void) {
    harness_run_together(every_triplet_makes_its_team);
    harness_run_together(a_grid_has_rows_and_columns_which_split_again);
    harness_run_together(the_shared_team_is_the_pes_that_shmem_ptr_reaches);
    harness_run_together(invalid_handles_get_the_answers_of_the_specification);
    harness_run_together(a_context_knows_its_team_and_completes_when_destroyed);
}
