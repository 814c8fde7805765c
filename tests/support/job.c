#include "job.h"

#include "system.h"

void job_start(int minimum_locales) {
    REQUIRE_OK(comm_init());
    harness_set_locale(comm_here());
    REQUIRE(comm_num_locales() >= minimum_locales, "the test needs %d locales", minimum_locales);
}

int job_next(void) {
    return (comm_here() + 1) % comm_num_locales();
}

int job_previous(void) {
    return (comm_here() + comm_num_locales() - 1) % comm_num_locales();
}

void *job_allocate(size_t bytes, comm_memory_t where) {
    void *memory = comm_alloc(bytes, 1, where);
    REQUIRE(memory, "comm_alloc of %zu bytes failed", bytes);
    return memory;
}

uint64_t job_broadcast(uint64_t value, int root) {
    static uint64_t *mailbox;
    if (!mailbox) {
        mailbox = job_allocate(sizeof *mailbox, COMM_HOST);
    }
    *mailbox = value;
    BARRIER();
    REQUIRE_OK(comm_copy(&value, comm_on(mailbox, root), 1, 0));
    BARRIER();
    return value;
}

void *job_broadcast_pointer(void *pointer, int root) {
    return (void *)(uintptr_t)job_broadcast((uintptr_t)pointer, root);
}

bool job_everywhere(bool condition) {
    bool everywhere = true;
    for (int locale = 0; locale < comm_num_locales(); locale++) {
        everywhere &= job_broadcast(condition, locale) != 0;
    }
    return everywhere;
}

void job_signal(uint64_t *word, int locale, uint64_t value) {
    REQUIRE_OK(comm_copy(comm_on(word, locale), &value, 1, COMM_UNCACHED));
}

uint64_t job_prompt_ticks_since(double start) {
    const double shortest_tick = 250e-6;
    return (uint64_t)((system_seconds() - start) / shortest_tick);
}
