/* Sizes around every threshold and every pair of offsets, on each route and in both directions. */
#include "batch.h"
#include "suites.h"

enum {
    OFFSETS = 16
};

/* `index` tells the pairings apart, so that they can share out cases too costly to repeat. */
typedef void sweep_t(struct batch batch, size_t index);

static void sweep_each_route(sweep_t *sweep) {
    const int driver = comm_num_locales() - 1;
    const struct ends routes = ends_on_each_route(driver);
    size_t index = 0;
    for (size_t i = 0; i < routes.count; i++) {
        const struct end far = routes.at[i];
        /* Whether a locale's memory is exposed changes nothing for its own copies. */
        if (far.locale == driver && far.backing == BACKING_EXPOSED) {
            continue;
        }
        for (comm_memory_t where = COMM_HOST; where <= ends_last_memory(); where++) {
            const struct end near = end_private(driver, where);
            sweep((struct batch){.driver = driver, .dst = far, .src = near}, index++);
            sweep((struct batch){.driver = driver, .dst = near, .src = far}, index++);
        }
    }

    const struct ends all = ends_seen_by(driver);
    const size_t ends_per_locale = ends_shared_by(driver).count;
    for (size_t i = 0; i + ends_per_locale < all.count; i++) {
        const struct end src = all.at[i];
        const struct end dst = all.at[all.count - 1 - i / 2 % ends_per_locale];
        if (src.locale != driver && dst.locale != driver) {
            sweep((struct batch){.driver = driver, .dst = dst, .src = src}, index++);
        }
    }
}

static void sweep_small_sizes(struct batch batch, size_t index) {
    static const size_t THRESHOLDS[] = {2,       5,        8,        2 * KIB, 4 * KIB,
                                        8 * KIB, 16 * KIB, 32 * KIB, 64 * KIB};
    struct batch_copy copies[3 * COUNT_OF(THRESHOLDS)];
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        copies[i] = (struct batch_copy){.bytes = THRESHOLDS[i / 3] + i % 3 - 1,
                                        .flags = batch_flags(i + index)};
    }
    batch_run(batch, copies, COUNT_OF(copies));
}

START_TEST(sizes_around_small_thresholds) {
    sweep_each_route(sweep_small_sizes);
}
END_TEST

static void sweep_piece_sizes(struct batch batch, size_t index) {
    const size_t sizes[] = {MIB - 1, MIB, MIB + 1, (2 + index % 3) * MIB + index / 3 % 3 - 1,
                            4 * MIB + 1};
    struct batch_copy copies[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        copies[i] = (struct batch_copy){.bytes = sizes[i],
                                        .dst_offset = i * index % OFFSETS,
                                        .src_offset = (i + index) % OFFSETS,
                                        .flags = batch_flags(i + index)};
    }
    batch_run(batch, copies, COUNT_OF(copies));
}

START_TEST(sizes_around_multiples_of_a_piece) {
    sweep_each_route(sweep_piece_sizes);
}
END_TEST

/* A GPU takes microseconds for the smallest copy, so its pairings share the cases out. */
static void sweep_offsets(struct batch batch, size_t index) {
    static const size_t SIZES[] = {1, 2, 4, 8, 13, 64, 301};
    const size_t step = batch.dst.where == COMM_GPU || batch.src.where == COMM_GPU ? 8 : 1;
    struct batch_copy copies[OFFSETS * OFFSETS];
    size_t count = 0;
    for (size_t i = index % step; i < COUNT_OF(copies); i += step) {
        copies[count++] = (struct batch_copy){.bytes = SIZES[(i + index) % COUNT_OF(SIZES)],
                                              .dst_offset = i / OFFSETS,
                                              .src_offset = (i + i / OFFSETS) % OFFSETS,
                                              .flags = batch_flags(i / 3)};
    }
    batch_run(batch, copies, count);
}

START_TEST(every_pair_of_offsets) {
    sweep_each_route(sweep_offsets);
}
END_TEST

static void sweep_reuse(struct batch batch, size_t index) {
    static const size_t SIZES[] = {8, 5000, 70001};
    if (batch.src.locale != batch.driver) {
        return;
    }
    struct batch_copy copies[COUNT_OF(SIZES) * BATCH_FLAG_SETS + 2] = {
        {.bytes = MIB + 5}, {.bytes = MIB + 5, .flags = batch_flags(index)}};
    for (size_t i = 2; i < COUNT_OF(copies); i++) {
        copies[i] =
            (struct batch_copy){.bytes = SIZES[i % COUNT_OF(SIZES)], .flags = batch_flags(i)};
    }
    batch.reuse_source = true;
    batch_run(batch, copies, COUNT_OF(copies));
}

START_TEST(the_source_may_be_reused_at_once) {
    sweep_each_route(sweep_reuse);
}
END_TEST

void suite_sizes(void) {
    harness_run_together(sizes_around_small_thresholds);
    harness_run_together(sizes_around_multiples_of_a_piece);
    harness_run_together(every_pair_of_offsets);
    harness_run_together(the_source_may_be_reused_at_once);
}
