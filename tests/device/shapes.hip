/* Strided copies, gathers and scatters. */
#include "model.h"

namespace {

constexpr int MAX_RANK = 8;

struct triple {
    uint32_t parts[3];
};

struct strided_task {
    void *dst;
    const void *src;
    ptrdiff_t dst_strides[MAX_RANK];
    ptrdiff_t src_strides[MAX_RANK];
    size_t counts[MAX_RANK];
    int rank;
    comm_flags_t flags;
};

struct indexed_task {
    uint32_t *dst;
    const uint32_t *src;
    size_t shape[3];
    int rank;
    int axis;
    const void *indices;
    size_t index_count;
    bool scatters;
    comm_flags_t flags;
};

const side ROUTES[][2] = {
    {{DEVICE, PLAIN}, {SYMMETRIC_GPU, OWN}},  {{SYMMETRIC_GPU, NEXT}, {DEVICE, PLAIN}},
    {{PINNED, PLAIN}, {SYMMETRIC_GPU, NEXT}}, {{SYMMETRIC_HOST, NEXT}, {PINNED, PLAIN}},
    {{EXPOSED_HOST, NEXT}, {DEVICE, PLAIN}},  {{DEVICE, PLAIN}, {EXPOSED_HOST, NEXT}},
    {{LOCAL_GPU, NEXT}, {LOCAL_HOST, THIRD}},
};

unsigned block_for(comm_flags_t crew) {
    return crew == BY_THREAD ? 8 : scaled(card.wave_width + 1, 100);
}

/* The arrays are the thread's own, and are spoilt on return, as a caller may. */
template <class T>
__global__ void copy_strided(verdict *outcome, const strided_task *tasks, size_t count,
                             comm_flags_t crew) {
    const seat mine = seat_of(crew);
    for (size_t i = mine.in_grid; i < count; i += mine.per_grid) {
        strided_task task = tasks[i];
        const comm_status_t status = comm_copy_strided(
            static_cast<T *>(task.dst), static_cast<const T *>(task.src), task.dst_strides,
            task.src_strides, task.counts, task.rank, task.flags | crew);
        *static_cast<volatile size_t *>(task.counts) = 0;
        *static_cast<volatile ptrdiff_t *>(task.dst_strides) = 0;
        KERNEL_EXPECT(is_accepted(status, task.flags) ? COMM_OK : status, COMM_OK, i);
        if (mine.is_last && i % 2) {
            KERNEL_EXPECT(complete(status, task.flags), COMM_OK, i);
        }
    }
}

template <class I>
__global__ void copy_indexed(verdict *outcome, const indexed_task *tasks, size_t count,
                             comm_flags_t crew) {
    const seat mine = seat_of(crew);
    for (size_t i = mine.in_grid; i < count; i += mine.per_grid) {
        const indexed_task task = tasks[i];
        const I *const indices = static_cast<const I *>(task.indices);
        const comm_status_t status =
            task.scatters ? comm_copy_scatter(task.dst, task.src, task.shape, task.rank, task.axis,
                                              indices, task.index_count, task.flags | crew)
                          : comm_copy_gather(task.dst, task.src, task.shape, task.rank, task.axis,
                                             indices, task.index_count, task.flags | crew);
        KERNEL_EXPECT(is_accepted(status, task.flags) ? COMM_OK : status, COMM_OK, i);
        if (mine.is_last && i % 2) {
            KERNEL_EXPECT(complete(status, task.flags), COMM_OK, i);
        }
    }
}

/* Both the array and the indices are locals, and the gather is complete whatever its flags. */
__global__ void gather_into_locals(verdict *outcome, const uint32_t *src, const uint32_t *twin) {
    const size_t shape[] = {16};
    const int indices[] = {15, static_cast<int>(threadIdx.x), 15};
    uint32_t picked[4] = {};
    KERNEL_OK(comm_copy_gather(picked, src, shape, 1, 0, indices, 3, DEFERRED));
    for (unsigned i = 0; i < 4; i++) {
        KERNEL_EXPECT(picked[i], i < 3 ? twin[indices[i]] : 0, i);
    }
}

/* Lays the dimensions out in a rotated order, with gaps, some backwards and some, if `repeats`,
 * with no stride. Claims room for that, and returns the place of the first element. */
place lay_out(model &memory, side end, const strided_task &task, ptrdiff_t strides[], size_t size,
              bool repeats, uint64_t *state, const std::string &label) {
    const size_t rank = static_cast<size_t>(task.rank);
    const size_t rotation = pattern_random_below(state, 2) ? pattern_random_below(state, rank) : 0;
    size_t span = 1;
    size_t first = 0;
    for (size_t step = 0; step < rank; step++) {
        const size_t axis = (2 * rank - 1 - step - rotation) % rank;
        const size_t choice = pattern_random_below(state, 8);
        const size_t stride = repeats && choice == 0 ? 0 : span + (choice == 1 || choice == 2);
        const size_t reach = stride * (std::max<size_t>(task.counts[axis], 1) - 1);
        const bool is_backwards = choice == 2 || choice == 3;
        strides[axis] = static_cast<ptrdiff_t>(stride) * (is_backwards ? -1 : 1);
        first += is_backwards ? reach : 0;
        span += reach;
    }
    return memory.claim(end, span * size, label) + static_cast<ptrdiff_t>(first * size);
}

void expect_strided(model &memory, const strided_task &task, place dst, place src, int axis,
                    size_t size) {
    if (axis == task.rank) {
        memory.expect_copy(dst, src, size);
        return;
    }
    for (size_t i = 0; i < task.counts[axis]; i++) {
        const auto step = static_cast<ptrdiff_t>(i * size);
        expect_strided(memory, task, dst + step * task.dst_strides[axis],
                       src + step * task.src_strides[axis], axis + 1, size);
    }
}

template <class T>
void check_strided(comm_flags_t crew) {
    static const std::vector<size_t> COUNTS[] = {
        {1}, {37}, {3, 0}, {9, 7}, {2, scaled(150, 3000)}, {3, 1, 5, 2}, {2, 2, 1, 2, 3, 2, 1, 2}};
    harness_describe("elements of %zu bytes, by crew %#x", sizeof(T), crew);
    model memory;
    std::vector<strided_task> tasks;
    std::vector<std::pair<place, place>> places;
    uint64_t state = crew + sizeof(T);
    for (const auto &route : ROUTES) {
        for (const std::vector<size_t> &counts : COUNTS) {
            if (!is_sampled(pattern_random(&state), crew == BY_THREAD ? 2 : 4) && !tasks.empty()) {
                continue;
            }
            strided_task task = {};
            task.rank = static_cast<int>(counts.size());
            task.flags = copy_flags(pattern_random(&state));
            std::copy(counts.begin(), counts.end(), task.counts);
            const std::string label = "item " + std::to_string(tasks.size()) + ", from " +
                                      name_of(route[1]) + ", rank " + std::to_string(task.rank);
            const place dst =
                lay_out(memory, route[0], task, task.dst_strides, sizeof(T), false, &state, label);
            const place src =
                lay_out(memory, route[1], task, task.src_strides, sizeof(T), true, &state, label);
            task.dst = dst.bytes();
            task.src = src.bytes();
            tasks.push_back(task);
            places.emplace_back(dst, src);
        }
    }
    memory.start();
    for (size_t i = 0; i < tasks.size(); i++) {
        expect_strided(memory, tasks[i], places[i].first, places[i].second, 0, sizeof(T));
    }
    const pinned<strided_task> list(tasks);
    RUN(copy_strided<T>, scaled(2, 49), block_for(crew), list.get(), tasks.size(), crew);
    memory.check();
}

struct indexed_plan {
    place whole;
    place packed;
    size_t outer;
    size_t extent;
    size_t inner_bytes;
    std::vector<size_t> indices;
};

void expect_indexed(model &memory, const indexed_plan &plan, bool scatters) {
    for (size_t row = 0; row < plan.outer * plan.indices.size(); row++) {
        const size_t picked =
            row / plan.indices.size() * plan.extent + plan.indices[row % plan.indices.size()];
        const place whole = plan.whole + static_cast<ptrdiff_t>(picked * plan.inner_bytes);
        const place packed = plan.packed + static_cast<ptrdiff_t>(row * plan.inner_bytes);
        memory.expect_copy(scatters ? whole : packed, scatters ? packed : whole, plan.inner_bytes);
    }
}

/* The last index is the axis's last, which an unsigned byte taken for a signed one would miss. */
template <class I>
indexed_plan plan_indexed(model &memory, const side route[2], indexed_task &task) {
    indexed_plan plan = {{}, {}, 1, task.shape[task.axis], sizeof(uint32_t), {}};
    for (int axis = 0; axis < task.rank; axis++) {
        plan.outer *= axis < task.axis ? task.shape[axis] : 1;
        plan.inner_bytes *= axis > task.axis ? task.shape[axis] : 1;
    }
    std::vector<I> indices;
    for (size_t i = task.index_count; i-- > 0;) {
        plan.indices.push_back(plan.extent - 1 - (task.scatters ? i : i / 2) * 7 % plan.extent);
        indices.push_back(static_cast<I>(plan.indices.back()));
    }
    const std::string label = std::string(task.scatters ? "a scatter" : "a gather") + " from " +
                              name_of(route[1]) + " along axis " + std::to_string(task.axis);
    const size_t slab = plan.outer * plan.inner_bytes;
    plan.whole = memory.claim(route[!task.scatters], slab * plan.extent, label);
    plan.packed = memory.claim(route[task.scatters], slab * task.index_count, label);
    const size_t bytes = indices.size() * sizeof(I);
    const place list = memory.claim({task.axis == 1 ? PINNED : DEVICE, PLAIN}, bytes, label);
    memory.preset(list, indices.data(), bytes);
    task.indices = list.bytes();
    task.dst = (task.scatters ? plan.whole : plan.packed).template as<uint32_t>();
    task.src = (task.scatters ? plan.packed : plan.whole).template as<uint32_t>();
    return plan;
}

template <class I>
void check_indexed(comm_flags_t crew) {
    constexpr size_t LONG = std::is_same_v<I, int8_t> ? 128 : 200;
    static const indexed_task FORMS[] = {
        {nullptr, nullptr, {LONG}, 1, 0, nullptr, 70, false, 0},
        {nullptr, nullptr, {5, scaled(20, 300)}, 2, 0, nullptr, 3, false, 0},
        {nullptr, nullptr, {3, 11, 2}, 3, 1, nullptr, 4, false, 0},
        {nullptr, nullptr, {2, 3, 9}, 3, 2, nullptr, 5, false, 0},
        {nullptr, nullptr, {4, 4}, 2, 1, nullptr, 0, false, 0},
    };
    harness_describe("%s indices of %zu bytes, by crew %#x",
                     std::is_signed_v<I> ? "signed" : "unsigned", sizeof(I), crew);
    model memory;
    std::vector<indexed_task> tasks;
    std::vector<indexed_plan> plans;
    uint64_t state = crew + 2 * sizeof(I) + std::is_signed_v<I>;
    for (const auto &route : ROUTES) {
        for (indexed_task task : FORMS) {
            for (const bool scatters : {false, true}) {
                if (is_sampled(pattern_random(&state), crew == BY_THREAD ? 5 : 16) ||
                    tasks.empty()) {
                    task.scatters = scatters;
                    task.flags = copy_flags(pattern_random(&state));
                    plans.push_back(plan_indexed<I>(memory, route, task));
                    tasks.push_back(task);
                }
            }
        }
    }
    memory.start();
    for (size_t i = 0; i < tasks.size(); i++) {
        expect_indexed(memory, plans[i], tasks[i].scatters);
    }
    const pinned<indexed_task> list(tasks);
    RUN(copy_indexed<I>, scaled(2, 70), block_for(crew), list.get(), tasks.size(), crew);
    memory.check();
}

START_TEST(strides_may_be_negative_or_zero_up_to_rank_8) {
    for (const comm_flags_t crew : CREWS) {
        check_strided<uint8_t>(crew);
        check_strided<double>(crew);
        check_strided<triple>(crew);
    }
}
END_TEST

START_TEST(indices_may_have_any_integer_type) {
    for (const comm_flags_t crew : CREWS) {
        check_indexed<int8_t>(crew);
        check_indexed<uint8_t>(crew);
        check_indexed<int16_t>(crew);
        check_indexed<uint16_t>(crew);
        check_indexed<int32_t>(crew);
        check_indexed<uint32_t>(crew);
        check_indexed<int64_t>(crew);
        check_indexed<uint64_t>(crew);
    }
}
END_TEST

START_TEST(a_gather_into_locals_is_complete_on_return) {
    for (const space kind : {SYMMETRIC_GPU, EXPOSED_HOST}) {
        model memory;
        const place src = memory.claim({kind, NEXT}, 16 * sizeof(uint32_t));
        memory.start();
        const pinned<uint32_t> twin(16);
        memcpy(twin.get(), memory.initial(src), 16 * sizeof(uint32_t));
        RUN(gather_into_locals, 1, 5, src.as<uint32_t>(), twin.get());
        memory.check();
    }
}
END_TEST

} // namespace

void suite_shapes() {
    harness_run_together(strides_may_be_negative_or_zero_up_to_rank_8);
    harness_run_together(indices_may_have_any_integer_type);
    harness_run_together(a_gather_into_locals_is_complete_on_return);
}
