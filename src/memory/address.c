#include "memory/address.h"

#include "base/job.h"
#include "base/status.h"
#include "memory/holding.h"

_Static_assert(MAX_LOCALES <= COMM_DETAIL_NOT_SYMMETRIC, "no locale looks like a bad pointer");

#define PAGE_BYTES (UINT64_C(1) << COMM_DETAIL_PAGE_BITS)
/* The top byte may hold an allocator's tag on arm64. Bit 55 is never a user address's. */
#define ADDRESS_LIMIT (UINT64_C(1) << 55)
#if defined(__aarch64__)
#define UNTAGGED(address) ((address) << 8 >> 8)
#else
#define UNTAGGED(address) (address)
#endif

static void *pointer_to(uint64_t locale, uint64_t offset) {
    return (void *)(uintptr_t)communication_address_make(locale, offset);
}

static void *bad_pointer(uint64_t cause) {
    return (void *)(uintptr_t)communication_address_bad(cause);
}

void *communication_on(const void *p, int32_t locale) {
    const uintptr_t address = (uintptr_t)p;
    uint64_t offset = communication_address_offset(address);
    if (job_state() != JOB_RUNNING) {
        return bad_pointer(COMM_DETAIL_NOT_SYMMETRIC);
    }
    if (locale < 0 || locale >= cm_job.size) {
        return (void *)(uintptr_t)communication_address_on_no_locale(locale);
    }
    const bool symmetric = communication_address_is_global(address)
                               ? offset < COMM_DETAIL_LOCAL_HALF
                               : cm_holding_offset_of(address, true, &offset);
    return symmetric ? pointer_to((uint64_t)locale, offset)
                     : bad_pointer(COMM_DETAIL_NOT_SYMMETRIC);
}

void *communication_global(const void *p) {
    const uintptr_t address = (uintptr_t)p;
    if (communication_address_is_global(address)) {
        return (void *)address;
    }
    uint64_t offset = 0;
    return job_state() == JOB_RUNNING && cm_holding_offset_of(address, false, &offset)
               ? pointer_to((uint64_t)cm_job.here, offset)
               : bad_pointer(COMM_DETAIL_NOT_SHARED);
}

static comm_status_t check_global(uint64_t address, const char *role) {
    const uint64_t locale = communication_address_locale(address);
    if (locale < (uint64_t)cm_job.size) {
        return COMM_OK;
    }
    switch (locale) {
    case COMM_DETAIL_NOT_SYMMETRIC:
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%s came from comm_on of memory that is not symmetric; use memory from "
                       "comm_alloc or comm_expose_symmetric",
                       role);
    case COMM_DETAIL_NOT_SHARED:
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%s came from comm_global of memory that is neither allocated nor exposed; "
                       "call comm_expose on it first",
                       role);
    case COMM_DETAIL_WILD_LOCALE:
        return EXPLAIN(COMM_ERR_LOCALE,
                       "%s came from comm_on with a locale far out of range; use 0 to %d", role,
                       cm_job.size - 1);
    default:
        return EXPLAIN(COMM_ERR_LOCALE, "%s is on locale %d, which does not exist; use 0 to %d",
                       role,
                       (int)locale - (locale >= MAX_LOCALES ? (int)COMM_DETAIL_LOCALE_FIELD : 0),
                       cm_job.size - 1);
    }
}

comm_status_t cm_address_check(const void *pointer, size_t bytes, const char *role) {
    if (communication_address_is_global((uintptr_t)pointer)) {
        return check_global((uintptr_t)pointer, role);
    }
    const uint64_t address = UNTAGGED((uintptr_t)pointer);
    if (address < PAGE_BYTES) {
        return EXPLAIN(COMM_ERR_ARGUMENT, "%s is %sNULL; check the allocation that it came from",
                       role, address == 0 ? "" : "just past ");
    }
    if (address >= ADDRESS_LIMIT || bytes > ADDRESS_LIMIT - address) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%s is %zu bytes at %p, which no process can have; check the pointer and "
                       "the count",
                       role, bytes, pointer);
    }
    return COMM_OK;
}

int32_t communication_locale_of(const void *g, const char *file, int32_t line) {
    const uintptr_t address = (uintptr_t)g;
    comm_status_t status = job_check_running();
    if (status == COMM_OK) {
        status = cm_address_check((const void *)address, 0, "the pointer");
    }
    if (status != COMM_OK) {
        return (int32_t)cm_report((struct site){file, line}, status);
    }
    return communication_address_is_global(address) ? (int32_t)communication_address_locale(address)
                                                    : cm_job.here;
}
