/* Communication inside HIP kernels, and CUDA kernels in a CUDA build.
 *
 * With this header kernels call these under the same names as the host:
 *
 *   comm_here, comm_num_locales, comm_on, comm_global, comm_local, comm_locale_of
 *   comm_copy, comm_copy_bytes, comm_copy_strided, _gather, _scatter and _signal
 *   comm_test, comm_wait, comm_fence, comm_barrier, the atomics and comm_wait_until
 *   comm_abort, comm_exit
 *
 * They work on a GPU once the locale has allocated or exposed memory there, or has called
 * comm_attach_gpu. No special build or launch is needed. */
#ifndef COMMUNICATION_DEVICE_H
#define COMMUNICATION_DEVICE_H

#include <communication.h>
#include <communication/detail/device/atomics.h>
#include <communication/detail/device/shapes.h>
#include <communication/detail/device/signals.h>
#include <communication/detail/device/wait_until.h>

#include <stdlib.h>

namespace communication {
namespace detail {

COMM_DETAIL_GENERIC int here(const char *file, int32_t line) {
    (void)file, (void)line;
    return COMM_DETAIL_EITHER(kernel::here(), communication_inline_here(file, line));
}

COMM_DETAIL_GENERIC int num_locales(const char *file, int32_t line) {
    (void)file, (void)line;
    return COMM_DETAIL_EITHER(kernel::num_locales(), communication_inline_num_locales(file, line));
}

COMM_DETAIL_GENERIC int locale_of(const char *file, int32_t line, const volatile void *g) {
    return COMM_DETAIL_EITHER(kernel::locale_of(g, kernel::site_of(file, line)),
                              communication_locale_of(plain(g), file, line));
}

COMM_DETAIL_GENERIC comm_status_t copy_bytes(const char *file, int32_t line, volatile void *dst,
                                             const volatile void *src, size_t bytes,
                                             comm_flags_t flags) {
    return copy_any(dst, src, bytes, 1, flags, file, line);
}

COMM_DETAIL_GENERIC comm_status_t test(const char *file, int32_t line, comm_status_t status) {
    return COMM_DETAIL_EITHER(kernel::settle(status, false, kernel::site_of(file, line)),
                              communication_test(status, file, line));
}

COMM_DETAIL_GENERIC comm_status_t wait(const char *file, int32_t line, comm_status_t status) {
    return COMM_DETAIL_EITHER(kernel::settle(status, true, kernel::site_of(file, line)),
                              communication_wait(status, file, line));
}

COMM_DETAIL_GENERIC comm_status_t fence(const char *file, int32_t line) {
    (void)file, (void)line;
    return COMM_DETAIL_EITHER(kernel::fence(), communication_fence(file, line));
}

COMM_DETAIL_GENERIC comm_status_t barrier(const char *file, int32_t line, comm_team_t team) {
    return COMM_DETAIL_EITHER(kernel::barrier(team, kernel::site_of(file, line)),
                              communication_barrier(team, file, line));
}

[[noreturn]] COMM_DETAIL_GENERIC void abort(const char *file, int32_t line, int32_t exit_code) {
    COMM_DETAIL_EITHER(kernel::end_job(exit_code, false, kernel::site_of(file, line)),
                       communication_abort(exit_code, file, line));
}

[[noreturn]] COMM_DETAIL_GENERIC void exit(int32_t exit_code) {
    COMM_DETAIL_EITHER(kernel::end_job(exit_code, true, kernel::site_of(nullptr, 0)),
                       communication_exit(exit_code));
}

/* Without relocatable device code each source file is a program of its own, and has to be told
 * where the state is. */
static void remove_kernels() {
    communication_kernels_remove_v1(machine::set_constants);
}

static void add_kernels() __asm__("communication_add_kernels");
__attribute__((used)) static void add_kernels() {
    communication_kernels_add_v1(machine::set_constants);
    (void)atexit(remove_kernels);
}

/* It must run after the file's kernels are registered with the runtime, which clang does after all
 * constructors. A later subsection comes later still. */
#if !defined(__HIP_DEVICE_COMPILE__) && !defined(__CUDA_ARCH__)
__asm__(".pushsection .init_array, 1, \"aw\", %init_array\n"
        ".balign 8\n"
        ".dc.a communication_add_kernels\n"
        ".popsection");
#endif

} // namespace detail
} // namespace communication

#undef comm_abort
#undef comm_exit
#undef comm_here
#undef comm_num_locales
#undef comm_locale_of
#undef comm_copy_bytes
#undef comm_test
#undef comm_wait
#undef comm_fence
#undef comm_barrier

#define comm_abort(...) COMM_DETAIL_CALL(abort, __VA_ARGS__)
#define comm_exit(...) ::communication::detail::exit(__VA_ARGS__)
#define comm_here() ::communication::detail::here(COMM_DETAIL_SITE)
#define comm_num_locales() ::communication::detail::num_locales(COMM_DETAIL_SITE)
#define comm_locale_of(...) COMM_DETAIL_CALL(locale_of, __VA_ARGS__)
#define comm_copy_bytes(...) COMM_DETAIL_CALL(copy_bytes, __VA_ARGS__)
#define comm_test(...) COMM_DETAIL_CALL(test, __VA_ARGS__)
#define comm_wait(...) COMM_DETAIL_CALL(wait, __VA_ARGS__)
#define comm_fence() ::communication::detail::fence(COMM_DETAIL_SITE)
#define comm_barrier(...) COMM_DETAIL_CALL(barrier, __VA_ARGS__)

#endif
