/* Device memory between two processes. The test imports, and a child that it forks exports. */
#include "unit.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define ALLOCATION_BYTES 10000
#define EXPORTED_OFFSET 4321
#define EXPORTERS_VALUE 7
#define IMPORTERS_VALUE 9

struct exported {
    struct gpu_ipc_handle handle;
    size_t offset;
    size_t bytes;
};

struct exporter {
    pid_t process;
    int socket;
    struct exported exported;
};

/* Exports memory of device 1, and frees it when told to. Exits with the byte it last saw there. */
static _Noreturn void run_exporter(int socket) {
    unsigned char *const base = device_memory(1, ALLOCATION_BYTES);
    ASSERT_OK(hipMemset(base + EXPORTED_OFFSET, EXPORTERS_VALUE, 1));
    struct exported exported;
    ASSERT_OK(gpu->ipc_export(1, base + EXPORTED_OFFSET, &exported.handle, &exported.offset,
                              &exported.bytes));
    ck_assert(write(socket, &exported, sizeof exported) == sizeof exported);

    char nothing = 0;
    ck_assert(read(socket, &nothing, 1) == 0);
    const int seen = device_byte(base + EXPORTED_OFFSET);
    ASSERT_OK(gpu->release(1, base));
    _exit(seen);
}

/* Comes before the test's first runtime call, since no runtime survives a fork. */
static struct exporter start_exporter(void) {
    int sockets[2];
    ASSERT_OK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
    struct exporter exporter = {.process = check_fork(), .socket = sockets[0]};
    ck_assert_int_ge(exporter.process, 0);
    if (exporter.process == 0) {
        close(sockets[0]);
        run_exporter(sockets[1]);
    }
    close(sockets[1]);
    ck_assert(read(exporter.socket, &exporter.exported, sizeof exporter.exported) ==
              sizeof exporter.exported);
    return exporter;
}

/* Its exit status, or the signal that ended it, negated. */
static int finish_exporter(const struct exporter *exporter) {
    close(exporter->socket);
    int status = 0;
    ck_assert_int_eq(waitpid(exporter->process, &status, 0), exporter->process);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

START_TEST(both_processes_see_the_same_bytes) {
    const struct exporter exporter = start_exporter();
    ck_assert_uint_eq(exporter.exported.offset, EXPORTED_OFFSET);
    ck_assert_uint_eq(exporter.exported.bytes, ALLOCATION_BYTES);

    void *base = NULL;
    ASSERT_OK(gpu->ipc_open(_i, &exporter.exported.handle, &base));
    unsigned char *const address = (unsigned char *)base + EXPORTED_OFFSET;
    enum gpu_memory memory = GPU_MEMORY_PAGEABLE;
    int device = -1;
    ASSERT_OK(gpu->classify(address, &memory, &device));
    ck_assert_int_eq(memory, GPU_MEMORY_DEVICE);
    ck_assert_uint_eq(device_byte(address), EXPORTERS_VALUE);
    ASSERT_OK(hipMemset(address, IMPORTERS_VALUE, 1));
    ASSERT_OK(gpu->ipc_close(_i, base));
    ck_assert_int_eq(finish_exporter(&exporter), IMPORTERS_VALUE);
}
END_TEST

START_TEST(a_handle_is_open_at_most_once_and_dies_with_its_memory) {
    const struct exporter exporter = start_exporter();
    const struct gpu_ipc_handle *const handle = &exporter.exported.handle;
    void *base = NULL;
    void *again = NULL;
    ASSERT_OK(gpu->ipc_open(1, handle, &base));
    ck_assert_int_eq(gpu->ipc_open(1, handle, &again), hipErrorAlreadyMapped);
    ASSERT_OK(gpu->ipc_close(1, base));
    ck_assert_int_eq(gpu->ipc_close(1, base), hipErrorInvalidValue);
    ASSERT_OK(gpu->ipc_open(1, handle, &again));
    ASSERT_OK(gpu->ipc_close(1, again));
    ck_assert_int_eq(finish_exporter(&exporter), EXPORTERS_VALUE);
    ck_assert_int_eq(gpu->ipc_open(1, handle, &base), hipErrorInvalidHandle);
}
END_TEST

START_TEST(freeing_what_is_still_open_aborts) {
    const struct exporter exporter = start_exporter();
    void *base = NULL;
    ASSERT_OK(gpu->ipc_open(1, &exporter.exported.handle, &base));
    ck_assert_int_eq(finish_exporter(&exporter), -SIGABRT);
}
END_TEST

START_TEST(opening_can_be_refused) {
    setenv("STANDIN_REFUSE_IPC", "open", 1);
    const struct exporter exporter = start_exporter();
    void *base = NULL;
    ck_assert_int_eq(gpu->ipc_open(1, &exporter.exported.handle, &base), hipErrorNotSupported);
    ck_assert_int_eq(finish_exporter(&exporter), EXPORTERS_VALUE);
}
END_TEST

START_TEST(another_card_needs_peer_access) {
    setenv("STANDIN_NO_PEER_ACCESS", "1", 1);
    const struct exporter exporter = start_exporter();
    const struct gpu_ipc_handle *const handle = &exporter.exported.handle;
    void *base = NULL;
    ck_assert_int_eq(gpu->ipc_open(0, handle, &base), hipErrorPeerAccessUnsupported);
    ASSERT_OK(gpu->ipc_open(1, handle, &base));
    ASSERT_OK(gpu->ipc_close(1, base));
    ck_assert_int_eq(finish_exporter(&exporter), EXPORTERS_VALUE);
}
END_TEST

static int try_export(const void *address, struct exported *exported) {
    return gpu->ipc_export(1, address, &exported->handle, &exported->offset, &exported->bytes);
}

START_TEST(exporting_can_be_refused) {
    setenv("STANDIN_REFUSE_IPC", "export", 1);
    struct exported exported;
    ck_assert_int_eq(try_export(device_memory(1, 8), &exported), hipErrorNotSupported);
}
END_TEST

START_TEST(only_device_memory_is_exported) {
    struct exported exported = {0};
    void *managed = NULL;
    ASSERT_OK(hipMallocManaged(&managed, 8, hipMemAttachGlobal));
    ck_assert_int_eq(try_export(managed, &exported), hipErrorNotSupported);
    ck_assert_int_eq(try_export(pinned_memory(8), &exported), hipErrorInvalidValue);
    ck_assert_int_eq(try_export(&exported, &exported), hipErrorInvalidValue);
}
END_TEST

START_TEST(own_and_made_up_handles_are_refused) {
    struct exported exported = {0};
    void *base = NULL;
    ck_assert_int_eq(gpu->ipc_open(1, &exported.handle, &base), hipErrorInvalidValue);
    ASSERT_OK(try_export(device_memory(1, 8), &exported));
    ck_assert_int_eq(gpu->ipc_open(1, &exported.handle, &base), hipErrorInvalidContext);
}
END_TEST

START_TEST(the_runtime_refuses_an_interior_pointer) {
    hipIpcMemHandle_t handle;
    ck_assert_int_eq(hipIpcGetMemHandle(&handle, device_memory(0, 8) + 1), hipErrorInvalidValue);
    ck_assert_int_eq(hipGetLastError(), hipErrorInvalidValue);
}
END_TEST

void add_ipc_tests(Suite *suite) {
    TCase *const tests = tidy_case("ipc");
    tcase_add_loop_test(tests, both_processes_see_the_same_bytes, 0, 2);
    tcase_add_test(tests, a_handle_is_open_at_most_once_and_dies_with_its_memory);
    tcase_add_test(tests, freeing_what_is_still_open_aborts);
    tcase_add_test(tests, opening_can_be_refused);
    tcase_add_test(tests, another_card_needs_peer_access);
    tcase_add_test(tests, exporting_can_be_refused);
    tcase_add_test(tests, only_device_memory_is_exported);
    tcase_add_test(tests, own_and_made_up_handles_are_refused);
    tcase_add_test(tests, the_runtime_refuses_an_interior_pointer);
    suite_add_tcase(suite, tests);
}
