/* The calls that only answer a question, and those that have nothing to do. */
#include "shmem/motion.h"
#include "shmem/statics.h"

#include <shmem.h>

int shmem_my_pe(void) {
    return cm_shmem.my_pe;
}

int shmem_n_pes(void) {
    return cm_shmem.n_pes;
}

int _my_pe(void) {
    return cm_shmem.my_pe;
}

int _num_pes(void) {
    return cm_shmem.n_pes;
}

void shmem_query_thread(int *provided) {
    cm_shmem_require_pointer(provided, "provided", __func__);
    *provided = SHMEM_THREAD_MULTIPLE;
}

int shmem_pe_accessible(int pe) {
    return cm_shmem.running && pe >= 0 && pe < cm_shmem.n_pes;
}

int shmem_addr_accessible(const void *addr, int pe) {
    return shmem_pe_accessible(pe) &&
           (motion_find_twin(addr, pe) != NULL || cm_shmem_is_constant(addr));
}

void *shmem_ptr(const void *dest, int pe) {
    if (!shmem_addr_accessible(dest, pe)) {
        return NULL;
    }
    const void *const twin = motion_find_twin(dest, pe);
    return pe == cm_shmem.my_pe || twin == NULL ? (void *)(uintptr_t)dest
                                                : communication_local(twin, __func__, 0);
}

void shmem_info_get_version(int *major, int *minor) {
    cm_shmem_require_pointer(major, "major", __func__);
    cm_shmem_require_pointer(minor, "minor", __func__);
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

void shmem_info_get_name(char *name) {
    cm_shmem_require_pointer(name, "name", __func__);
    memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}

void shmem_clear_cache_inv(void) {
}

void shmem_set_cache_inv(void) {
}

void shmem_clear_cache_line_inv(void *dest) {
    (void)dest;
}

void shmem_set_cache_line_inv(void *dest) {
    (void)dest;
}

void shmem_udcflush(void) {
}

void shmem_udcflush_line(void *dest) {
    (void)dest;
}

void shmem_pcontrol(int level, ...) {
    (void)level;
}
