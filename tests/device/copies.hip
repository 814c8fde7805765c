/* Copies whose ends, size, flags and crew are known only when the kernel runs. */
#include "model.h"

namespace {

/* An end in locals or shared memory stands for one in DEVICE: the kernel moves its bytes and their
 * guards in before the call, and a destination's out again at once. */
enum home {
    IN_PLACE,
    IN_LOCALS,
    IN_SHARED
};

struct terminal {
    side end;
    home held = IN_PLACE;
};

struct transfer {
    unsigned char *dst;
    unsigned char *src;
    size_t bytes;
    comm_flags_t flags;
    home dst_held;
    home src_held;
    bool spoils_src;
    bool is_left_pending;
    /* What the destination ends with, or -1 if a running kernel need not see it. */
    int last_byte;
};

constexpr size_t LOCAL_BYTES = 192;
constexpr size_t SHARED_BYTES = 36 * KIB;
constexpr size_t WINDOW_SLACK = 2 * GUARD_BYTES + 32;

struct alignas(16) line {
    uint64_t words[2];
};

__device__ size_t misalignment(const unsigned char *address) {
    return reinterpret_cast<uintptr_t>(address) % sizeof(line);
}

__device__ line *window_around(unsigned char *address) {
    return reinterpret_cast<line *>(address - misalignment(address) - GUARD_BYTES);
}

__device__ void move_window(line *dst, const line *src, size_t span) {
    for (size_t i = 0; i * sizeof(line) < span + 2 * GUARD_BYTES; i++) {
        dst[i] = src[i];
    }
}

__device__ unsigned char *enter(line *window, unsigned char *address, size_t bytes, bool moves) {
    if (moves) {
        move_window(window, window_around(address), misalignment(address) + bytes);
    }
    return reinterpret_cast<unsigned char *>(window) + GUARD_BYTES + misalignment(address);
}

/* One thread of the crew does this, relying on the call to have synchronised them all. */
__device__ void follow_up(verdict *outcome, const transfer &task, unsigned char *src,
                          comm_status_t status, size_t item) {
    const bool src_is_busy = task.flags & COMM_NONBLOCKING;
    if (task.spoils_src && !src_is_busy) {
        src[task.bytes - 1] ^= 0xff;
    }
    if (task.is_left_pending) {
        return;
    }
    KERNEL_EXPECT(complete(status, task.flags), COMM_OK, item);
    if (task.spoils_src && src_is_busy) {
        src[task.bytes - 1] ^= 0xff;
    }
    if (task.last_byte >= 0) {
        KERNEL_EXPECT(peek(outcome, task.dst + task.bytes - 1, 1), task.last_byte, item);
    }
}

__global__ void copy_all(verdict *outcome, const transfer *tasks, size_t count, comm_flags_t crew) {
    __shared__ line shared[SHARED_BYTES / sizeof(line)];
    line locals[2][LOCAL_BYTES / sizeof(line)];
    const seat mine = seat_of(crew);
    const size_t lines = SHARED_BYTES / sizeof(line) / (2 * mine.per_block);
    line *const slice = shared + 2 * lines * mine.in_block;
    for (size_t i = mine.in_grid; i < count; i += mine.per_grid) {
        const transfer task = tasks[i];
        line *const dst_window = task.dst_held == IN_LOCALS ? locals[0] : slice;
        line *const src_window = task.src_held == IN_LOCALS ? locals[1] : slice + lines;
        unsigned char *const dst =
            task.dst_held ? enter(dst_window, task.dst, task.bytes, mine.is_last) : task.dst;
        unsigned char *const src =
            task.src_held ? enter(src_window, task.src, task.bytes, mine.is_last) : task.src;
        const comm_status_t status = comm_copy_bytes(dst, src, task.bytes, task.flags | crew);
        KERNEL_EXPECT(is_accepted(status, task.flags) ? COMM_OK : status, COMM_OK, i);
        if (mine.is_last) {
            if (task.dst_held) {
                move_window(window_around(task.dst), dst_window,
                            misalignment(task.dst) + task.bytes);
            }
            follow_up(outcome, task, src, status, i);
        }
    }
}

/* Copies that one launch makes, each by one crew. */
class batch {
  public:
    batch(comm_flags_t by, dim3 shape) : crew(by), block(shape) {
        const unsigned threads = block.x * block.y * block.z;
        const unsigned width = crew == COMM_BY_BLOCK  ? threads
                               : crew == COMM_BY_WAVE ? card.wave_width
                                                      : 1;
        per_block = (threads + width - 1) / width;
    }

    explicit batch(comm_flags_t by)
        : batch(by, by == BY_THREAD ? 64 : scaled(card.wave_width + 3, 128)) {
    }

    /* Does nothing if the ends cannot hold so much. */
    void add(terminal dst, terminal src, size_t bytes, comm_flags_t flags, unsigned dst_skew,
             unsigned src_skew) {
        if (holds(dst.held, bytes) && holds(src.held, bytes)) {
            const std::string label = name_of(dst.end) + " (" + std::to_string(dst.held) +
                                      ") from " + name_of(src.end) + " (" +
                                      std::to_string(src.held) + "), " + describe(bytes, flags);
            plans.push_back({memory.claim(dst.end, dst_skew + bytes, label) + dst_skew,
                             memory.claim(src.end, src_skew + bytes, label) + src_skew, bytes,
                             flags, dst.held, src.held, src.end.owner == PLAIN && bytes > 0});
        }
    }

    void add_overlap(side dst, side src, size_t bytes, ptrdiff_t shift, comm_flags_t flags) {
        const ptrdiff_t reach = std::abs(shift);
        const place start = memory.claim(src, bytes + 2 * static_cast<size_t>(reach),
                                         "a shift by " + std::to_string(shift) + " in " +
                                             name_of(dst) + ", " + describe(bytes, flags));
        plans.push_back({place{dst, start.offset} + reach + shift, start + reach, bytes, flags,
                         IN_PLACE, IN_PLACE, false});
    }

    void run() {
        harness_describe("%zu copies by crew %#x, in blocks of %ux%ux%u", plans.size(), crew,
                         block.x, block.y, block.z);
        REQUIRE(!plans.empty(), "nothing would be tested");
        memory.start();
        const pinned<transfer> tasks(plans.size());
        for (size_t i = 0; i < plans.size(); i++) {
            tasks[i] = prepare(plans[i], i);
        }
        const size_t blocks = std::min<size_t>((plans.size() + per_block - 1) / per_block,
                                               scaled(2, 2 * card.processors));
        RUN(copy_all, static_cast<unsigned>(blocks), block, tasks.get(), plans.size(), crew);
        memory.check();
    }

  private:
    struct plan {
        place dst;
        place src;
        size_t bytes;
        comm_flags_t flags;
        home dst_held;
        home src_held;
        bool spoils_src;
    };

    bool holds(home held, size_t bytes) const {
        return held == IN_LOCALS   ? crew == BY_THREAD && bytes + WINDOW_SLACK <= LOCAL_BYTES
               : held == IN_SHARED ? bytes + WINDOW_SLACK <= SHARED_BYTES / (2 * per_block)
                                   : true;
    }

    std::string describe(size_t bytes, comm_flags_t flags) const {
        return std::to_string(bytes) + " bytes, flags " + std::to_string(flags) + ", item " +
               std::to_string(plans.size());
    }

    transfer prepare(const plan &one, size_t number) {
        const int last = one.bytes > 0 ? memory.initial(one.src)[one.bytes - 1] : -1;
        memory.expect_copy(one.dst, one.src, one.bytes);
        if (one.spoils_src && one.src_held == IN_PLACE) {
            const auto spoilt = static_cast<unsigned char>(~last);
            memory.expect_value(one.src + static_cast<ptrdiff_t>(one.bytes - 1), &spoilt, 1);
        }
        const bool needs_completion = one.spoils_src && (one.flags & COMM_NONBLOCKING);
        return {one.dst.bytes(),
                one.src.bytes(),
                one.bytes,
                one.flags,
                one.dst_held,
                one.src_held,
                one.spoils_src,
                !needs_completion && number % 5 < 2,
                one.dst.end.kind == EXPOSED_GPU ? -1 : last};
    }

    comm_flags_t crew;
    dim3 block;
    unsigned per_block;
    model memory;
    std::vector<plan> plans;
};

const terminal IN_DEVICE = {{DEVICE, PLAIN}};
const terminal LOCALS = {{DEVICE, PLAIN}, IN_LOCALS};
const terminal SHARED = {{DEVICE, PLAIN}, IN_SHARED};

/* One for each way that bytes can travel. */
const terminal ROUTES[][2] = {
    {{{SYMMETRIC_GPU, OWN}}, IN_DEVICE},
    {{{SYMMETRIC_GPU, NEXT}}, IN_DEVICE},
    {IN_DEVICE, {{SYMMETRIC_GPU, NEXT}}},
    {{{SYMMETRIC_HOST, NEXT}}, SHARED},
    {{{PINNED, PLAIN}}, {{SYMMETRIC_HOST, NEXT}}},
    {{{EXPOSED_HOST, NEXT}}, IN_DEVICE},
    {{{EXPOSED_HOST, NEXT}}, LOCALS},
    {IN_DEVICE, {{EXPOSED_HOST, NEXT}}},
    {LOCALS, {{EXPOSED_HOST, NEXT}}},
    {SHARED, {{LOCAL_GPU, NEXT}}},
    {{{LOCAL_GPU, NEXT}}, {{SYMMETRIC_GPU, OWN}}},
    {{{SYMMETRIC_GPU, NEXT}}, {{EXPOSED_HOST, THIRD}}},
};

std::vector<terminal> every_end() {
    std::vector<terminal> ends = {
        IN_DEVICE, {{PINNED, PLAIN}}, {{SYMMETRIC_GPU, PLAIN}}, LOCALS, SHARED};
    for (int kind = 0; kind < DEVICE; kind++) {
        ends.push_back({{static_cast<space>(kind), OWN}});
        ends.push_back({{static_cast<space>(kind), NEXT}});
    }
    ends.push_back({{SYMMETRIC_GPU, THIRD}});
    ends.push_back({{LOCAL_HOST, THIRD}});
    return ends;
}

/* Adds a copy with flags and misalignments that depend on the seed alone. */
void add_mixed(batch &copies, terminal dst, terminal src, size_t bytes, uint64_t seed) {
    const uint64_t bits = pattern_random(&seed);
    const unsigned mask = bits % 3 == 0 ? 8 : 15;
    copies.add(dst, src, bytes, copy_flags(bits >> 16), static_cast<unsigned>(bits >> 4) & mask,
               static_cast<unsigned>(bits >> 8) & mask);
}

START_TEST(every_pairing_of_ends_works_with_every_flag) {
    static const size_t SIZES[] = {8, 1, 4, 24, 101};
    const std::vector<terminal> ends = every_end();
    for (const comm_flags_t crew : CREWS) {
        batch copies(crew);
        size_t number = 0;
        for (const terminal &dst : ends) {
            for (const terminal &src : ends) {
                for (unsigned turn = 0; turn < COPY_FLAG_COUNT; turn++, number++) {
                    if (is_sampled(number + crew, crew == BY_THREAD ? 3 : 24)) {
                        const size_t bytes = SIZES[number % COUNT_OF(SIZES)];
                        const unsigned skew = bytes > 8 ? static_cast<unsigned>(number % 7) : 0;
                        copies.add(dst, src, bytes, copy_flags(turn), skew, 2 * skew);
                    }
                }
            }
        }
        copies.run();
    }
}
END_TEST

START_TEST(every_small_size_works_on_every_route) {
    for (const comm_flags_t crew : CREWS) {
        batch copies(crew);
        size_t number = crew;
        for (size_t bytes = 0; bytes <= 70; bytes++) {
            for (const auto &route : ROUTES) {
                if (is_sampled(++number, crew == BY_THREAD ? 2 : 10)) {
                    add_mixed(copies, route[0], route[1], bytes, number);
                }
            }
        }
        copies.run();
    }
}
END_TEST

START_TEST(sizes_around_the_limits_work_on_every_route) {
    static const size_t SIZES[] = {255,  256,  257,   1022,  1023,  1024,
                                   1025, 4099, 16383, 16384, 16385, scaled(33001, 70001)};
    for (const comm_flags_t crew : CREWS) {
        batch copies(crew);
        size_t number = crew;
        for (const auto &route : ROUTES) {
            for (const size_t bytes : SIZES) {
                if (is_sampled(++number, bytes < 2 * KIB ? 2 : 4)) {
                    add_mixed(copies, route[0], route[1], bytes, number);
                }
            }
            if (!EMULATED && crew != BY_THREAD) {
                add_mixed(copies, route[0], route[1], (crew == COMM_BY_BLOCK ? 3 : 1) * MIB + 3,
                          number);
            }
        }
        copies.run();
    }
}
END_TEST

START_TEST(every_pair_of_misalignments_works) {
    for (const comm_flags_t crew : CREWS) {
        batch copies(crew);
        for (unsigned skews = 0; skews < 16 * 16; skews++) {
            for (const size_t bytes : {size_t{83}, size_t{scaled(1100, 40000)} + skews}) {
                if ((crew == BY_THREAD && bytes < KIB) || is_sampled(skews + bytes + crew, 3)) {
                    copies.add({{SYMMETRIC_GPU, OWN}}, IN_DEVICE, bytes,
                               skews % 3 ? COMM_UNCACHED : COMM_CACHED, skews / 16, skews % 16);
                }
            }
        }
        copies.run();
    }
}
END_TEST

START_TEST(overlap_behaves_as_memmove) {
    static const side PAIRS[][2] = {
        {{DEVICE, PLAIN}, {DEVICE, PLAIN}},
        {{SYMMETRIC_GPU, OWN}, {SYMMETRIC_GPU, PLAIN}},
        {{SYMMETRIC_GPU, NEXT}, {SYMMETRIC_GPU, NEXT}},
        {{SYMMETRIC_HOST, NEXT}, {SYMMETRIC_HOST, NEXT}},
        {{EXPOSED_GPU, PLAIN}, {EXPOSED_GPU, OWN}},
        {{EXPOSED_HOST, NEXT}, {EXPOSED_HOST, NEXT}},
    };
    for (const comm_flags_t crew : CREWS) {
        batch copies(crew);
        size_t number = crew;
        for (const auto &pair : PAIRS) {
            for (const size_t bytes : {size_t{8}, size_t{67}, size_t{scaled(2500, 50000)}}) {
                for (const ptrdiff_t shift : {0, 1, -1, 7, -4, 16, -16, 61, -1203, 1200}) {
                    if (is_sampled(++number, 3)) {
                        copies.add_overlap(pair[0], pair[1], bytes, shift, copy_flags(number / 3));
                    }
                }
            }
        }
        copies.run();
    }
}
END_TEST

START_TEST(blocks_may_have_any_shape) {
    const dim3 shapes[] = {dim3(1), dim3(33), dim3(3, 5, 2), dim3(1, 1, 64),
                           dim3(5, 3, scaled(5, 15))};
    size_t number = 0;
    for (const dim3 &shape : shapes) {
        for (const comm_flags_t crew : {COMM_BY_WAVE, COMM_BY_BLOCK}) {
            batch copies(crew, shape);
            for (size_t i = 0; i < COUNT_OF(ROUTES); i++) {
                if (is_sampled(++number, 2) || i == 0) {
                    add_mixed(copies, ROUTES[i][0], ROUTES[i][1], 1500 + number % 50, number);
                }
            }
            copies.run();
        }
    }
}
END_TEST

} // namespace

void suite_copies() {
    harness_run_together(every_pairing_of_ends_works_with_every_flag);
    harness_run_together(every_small_size_works_on_every_route);
    harness_run_together(sizes_around_the_limits_work_on_every_route);
    harness_run_together(every_pair_of_misalignments_works);
    harness_run_together(overlap_behaves_as_memmove);
    harness_run_together(blocks_may_have_any_shape);
}
