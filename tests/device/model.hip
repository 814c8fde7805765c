#include "model.h"

#include <cstdlib>

namespace {

constexpr size_t SPACE_BYTES = scaled(2, 48) * MIB;

/* By space, then by distance from PLAIN on. */
unsigned char *bases[SPACE_COUNT][THIRD - PLAIN + 1];

unsigned char *&base_of(space kind, int owner) {
    return bases[kind][owner - PLAIN];
}

int locale_at(int steps) {
    return (comm_here() + steps + THIRD * comm_num_locales()) % comm_num_locales();
}

int steps_to(side end) {
    return end.owner == PLAIN ? 0 : end.owner;
}

void *allocate(space kind) {
    const comm_memory_t where = is_on_gpu(kind) ? COMM_GPU : COMM_HOST;
    void *memory = nullptr;
    switch (kind) {
    case SYMMETRIC_GPU:
    case SYMMETRIC_HOST:
        return job_allocate(SPACE_BYTES, where);
    case LOCAL_GPU:
    case LOCAL_HOST:
        return comm_alloc_local(SPACE_BYTES, 1, where);
    case EXPOSED_HOST:
        memory = system_allocate(SPACE_BYTES);
        return comm_expose_symmetric(memory, SPACE_BYTES) ? memory : nullptr;
    case EXPOSED_GPU:
        REQUIRE_HIP(hipMalloc(&memory, SPACE_BYTES));
        REQUIRE_OK(comm_expose(memory, SPACE_BYTES));
        return memory;
    case DEVICE:
        REQUIRE_HIP(hipMalloc(&memory, SPACE_BYTES));
        return memory;
    default:
        REQUIRE_HIP(
            hipHostMalloc(&memory, SPACE_BYTES, hipHostMallocMapped | hipHostMallocCoherent));
        return memory;
    }
}

void learn_addresses(space kind) {
    for (int locale = 0; locale < comm_num_locales(); locale++) {
        void *const theirs = job_broadcast_pointer(comm_global(base_of(kind, PLAIN)), locale);
        for (int owner = OWN; owner <= THIRD; owner++) {
            if (locale_at(owner) == locale) {
                base_of(kind, owner) = static_cast<unsigned char *>(theirs);
            }
        }
    }
}

void move(space kind, void *dst, const void *src, size_t bytes) {
    if (bytes > 0 && is_on_gpu(kind)) {
        card_move(dst, src, bytes);
    } else if (bytes > 0) {
        memcpy(dst, src, bytes);
    }
}

} // namespace

void spaces_create() {
    for (int number = 0; number < SPACE_COUNT; number++) {
        const space kind = static_cast<space>(number);
        base_of(kind, PLAIN) = static_cast<unsigned char *>(allocate(kind));
        REQUIRE(base_of(kind, PLAIN), "there is no %s", name_of({kind, PLAIN}).c_str());
        if (kind < DEVICE) {
            learn_addresses(kind);
        }
    }
}

void spaces_destroy() {
    BARRIER();
    for (const space kind : {SYMMETRIC_GPU, SYMMETRIC_HOST, LOCAL_GPU, LOCAL_HOST}) {
        REQUIRE_OK(comm_free(base_of(kind, PLAIN)));
    }
    REQUIRE_OK(comm_unexpose(base_of(EXPOSED_GPU, PLAIN)));
    REQUIRE_OK(comm_unexpose(base_of(EXPOSED_HOST, PLAIN)));
    free(base_of(EXPOSED_HOST, PLAIN));
    REQUIRE_HIP(hipFree(base_of(EXPOSED_GPU, PLAIN)));
    REQUIRE_HIP(hipFree(base_of(DEVICE, PLAIN)));
    REQUIRE_HIP(hipHostFree(base_of(PINNED, PLAIN)));
}

bool is_on_gpu(space kind) {
    return kind == SYMMETRIC_GPU || kind == LOCAL_GPU || kind == EXPOSED_GPU || kind == DEVICE;
}

std::string name_of(side end) {
    static const char *const OWNERS[] = {"plain ", "own ", "next ", "third "};
    static const char *const KINDS[] = {"symmetric GPU", "symmetric host", "local GPU",
                                        "local host",    "exposed GPU",    "exposed host",
                                        "device",        "pinned"};
    return std::string(OWNERS[end.owner - PLAIN]) + KINDS[end.kind] + " memory";
}

unsigned char *place::bytes() const {
    return base_of(end.kind, end.owner) + offset;
}

place model::claim(side end, size_t bytes, const std::string &label) {
    size_t &cursor = used[end.kind];
    const place claimed = {end, cursor + GUARD_BYTES};
    labels[end.kind][cursor] = label;
    cursor += (bytes + 15) / 16 * 16 + 2 * GUARD_BYTES;
    REQUIRE(cursor <= SPACE_BYTES, "the test needs more %s", name_of(end).c_str());
    return claimed;
}

void model::preset(place where, const void *value, size_t bytes) {
    const auto *const first = static_cast<const unsigned char *>(value);
    presets.emplace_back(where, image(first, first + bytes));
}

place model::claim_zeros(side end, size_t bytes, const std::string &label) {
    const place claimed = claim(end, bytes, label);
    presets.emplace_back(claimed, image(bytes));
    return claimed;
}

void model::start() {
    for (int number = 0; number < SPACE_COUNT; number++) {
        const space kind = static_cast<space>(number);
        const unsigned char *const first = initial({{kind, PLAIN}, 0});
        expected[kind].assign(first, first + used[kind]);
        move(kind, base_of(kind, PLAIN), first, used[kind]);
    }
    BARRIER();
}

const unsigned char *model::initial(place where, int steps) {
    const space kind = where.end.kind;
    const int locale = locale_at(steps_to(where.end) - steps);
    image &contents = initials[{kind, locale}];
    if (contents.size() != used[kind]) {
        contents.resize(used[kind]);
        pattern_fill(contents.data(), used[kind],
                     static_cast<uint64_t>(locale) * SPACE_COUNT + kind);
        for (const auto &[at, value] : presets) {
            if (at.end.kind == kind) {
                std::copy(value.begin(), value.end(), contents.data() + at.offset);
            }
        }
    }
    return contents.data() + where.offset;
}

void model::expect_copy(place dst, place src, size_t bytes) {
    expect_value(dst, initial(src, steps_to(dst.end)), bytes);
}

void model::expect_value(place dst, const void *value, size_t bytes) {
    memcpy(expected[dst.end.kind].data() + dst.offset, value, bytes);
}

void model::check() {
    BARRIER();
    for (int number = 0; number < SPACE_COUNT; number++) {
        const space kind = static_cast<space>(number);
        image actual(used[kind]);
        move(kind, actual.data(), base_of(kind, PLAIN), used[kind]);
        if (actual != expected[kind]) {
            const auto wrong = std::mismatch(actual.begin(), actual.end(), expected[kind].begin());
            const auto offset = static_cast<size_t>(wrong.first - actual.begin());
            const auto claim = std::prev(labels[kind].upper_bound(offset));
            harness_fail(__FILE__, __LINE__, "in %s, byte %td of \"%s\" is 0x%02x, not 0x%02x",
                         name_of({kind, OWN}).c_str(),
                         static_cast<ptrdiff_t>(offset - claim->first - GUARD_BYTES),
                         claim->second.c_str(), *wrong.first, *wrong.second);
        }
    }
}
