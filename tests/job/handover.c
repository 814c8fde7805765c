/* Memory that is in another's hands, on the stand-in. */
#include "../gpu/runtime.h"
#include "../support/buffer.h"
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"

#undef KIB
#undef MIB

#include "base/settings.h"
#include "base/util.h"
#include "memory/region.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>

/* ---- A neighbour that is late to unmap ---- */

static void ignore_mapping(const struct region *region) {
    (void)region;
}

static void outlast_the_timeout(uint64_t global) {
    if (communication_address_locale(global) == 0) {
        system_sleep((double)cm_settings.timeout_ns / (double)SECOND + 2);
    }
}

static void map_on_a_slow_neighbour(const void *global) {
    static const struct mapping_watcher slow = {ignore_mapping, outlast_the_timeout};
    if (comm_here() == 1) {
        ck_assert_ptr_nonnull(comm_local(global));
        cm_mapping_watcher = &slow;
    }
    BARRIER();
}

START_TEST(a_free_that_times_out_keeps_the_memory) {
    job_start(2);
    unsigned char *const own = job_allocate(8 * MIB, COMM_HOST);
    pattern_fill(own, KIB, 1);
    map_on_a_slow_neighbour(comm_on(own, 0));
    const comm_status_t status = comm_free(own);
    if (comm_here() == 0) {
        ck_assert_int_eq(status, COMM_ERR_TIMEOUT);
        EXPECT_PATTERN(own, KIB, 1);
    }
    ck_assert_int_lt(comm_finalize(), 0);
}
END_TEST

START_TEST(an_unexpose_fails_if_the_memory_may_still_be_mapped) {
    job_start(2);
    ck_assert(test_gpu_open());
    unsigned char *const gpu = test_gpu_malloc(KIB);
    unsigned char host[8] = {0};
    REQUIRE_OK(comm_expose(gpu, KIB));
    REQUIRE_OK(comm_expose(host, sizeof host));
    REQUIRE_OK(comm_copy_bytes(job_broadcast_pointer(comm_global(host), 0), gpu, 1, 0));
    map_on_a_slow_neighbour(job_broadcast_pointer(comm_global(gpu), 0));
    if (comm_here() == 0) {
        EXPECT_ERROR(comm_unexpose(gpu), COMM_ERR_PEER_LOST);
        ck_assert_ptr_nonnull(strstr(comm_last_error(), "do not free"));
        REQUIRE_OK(comm_unexpose(host));
    }
    ck_assert_int_lt(comm_finalize(), 0);
}
END_TEST

/* ---- A UCX that takes GPU memory ---- */

#define MESSAGE_BYTES (100 * KIB)

static atomic_int sent_from_gpu;

ucs_status_t ucp_context_query(ucp_context_h context_p, ucp_context_attr_t *attr) {
    (void)context_p;
    attr->memory_types = UCS_BIT(UCS_MEMORY_TYPE_HOST) | UCS_BIT(UCS_MEMORY_TYPE_ROCM);
    return UCS_OK;
}

ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header, size_t header_length,
                                 const void *buffer, size_t count,
                                 const ucp_request_param_t *param) {
    static unsigned char bounced[MESSAGE_BYTES];
    __typeof__(ucp_am_send_nbx) *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "ucp_am_send_nbx");
    ucp_request_param_t from_host = *param;
    if (param->memory_type == UCS_MEMORY_TYPE_ROCM) {
        sent_from_gpu++;
        test_gpu_copy(bounced, buffer, count);
        buffer = bounced;
        from_host.memory_type = UCS_MEMORY_TYPE_HOST;
    }
    return real(ep, id, header, header_length, buffer, count, &from_host);
}

/* Locale 0 sends the source to locale 1's exposed host memory, by a put or in answer to a get. */
static void expect_sending(void *inbox, const void *source, int copier, int directly) {
    const int before = sent_from_gpu;
    unsigned char *const far = job_broadcast_pointer(comm_global(inbox), 1);
    source = job_broadcast_pointer((void *)(uintptr_t)source, 0);
    if (comm_here() == copier) {
        REQUIRE_OK(comm_copy_bytes(far, source, MESSAGE_BYTES, 0));
    }
    BARRIER();
    if (comm_here() == 0) {
        ck_assert_int_eq(sent_from_gpu - before, directly);
    } else if (comm_here() == 1) {
        EXPECT_PATTERN(inbox, MESSAGE_BYTES, 1);
        memset(inbox, 0, MESSAGE_BYTES);
    }
}

START_TEST(ucx_is_given_only_the_locales_own_device_memory) {
    job_start(3);
    ck_assert(test_gpu_open());
    unsigned char *const inbox = system_allocate(MESSAGE_BYTES);
    unsigned char *const allocated = job_allocate(MESSAGE_BYTES, COMM_GPU);
    unsigned char *const plain = buffer_new(MESSAGE_BYTES, 1, COMM_GPU);
    unsigned char *const managed = test_gpu_managed_malloc(MESSAGE_BYTES);
    buffer_fill(allocated, MESSAGE_BYTES, 1, COMM_GPU);
    buffer_fill(managed, MESSAGE_BYTES, 1, COMM_GPU);
    REQUIRE_OK(comm_expose(inbox, MESSAGE_BYTES));
    REQUIRE_OK(comm_expose(managed, MESSAGE_BYTES));

    expect_sending(inbox, plain, 0, 1);
    expect_sending(inbox, comm_global(allocated), 0, 1);
    expect_sending(inbox, managed, 0, 0);
    expect_sending(inbox, comm_global(managed), 1, 0);
    expect_sending(inbox, comm_on(allocated, 2), 0, 0);

    REQUIRE_OK(comm_finalize());
    test_gpu_free(managed);
    test_gpu_free(plain);
    free(inbox);
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {a_free_that_times_out_keeps_the_memory,
                                  an_unexpose_fails_if_the_memory_may_still_be_mapped,
                                  ucx_is_given_only_the_locales_own_device_memory};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
