/* The puts and gets of every type and size. */
#include "shmem/contexts.h"
#include "shmem/motion.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

#define COPY(T, size, name, motion)                                                                \
    DEFINE_BOTH(void, name, motion(dest, source, nelems, pe, size, __func__), T *dest,             \
                const T *source, size_t nelems, int pe)

#define SIGNAL(T, size, name, nbi)                                                                 \
    DEFINE_BOTH(void, name,                                                                        \
                cm_shmem_put_signal(dest, source, nelems, sig_addr, signal, sig_op, pe, size, nbi, \
                                    __func__),                                                     \
                T *dest, const T *source, size_t nelems, uint64_t *sig_addr, uint64_t signal,      \
                int sig_op, int pe)

#define CONTIGUOUS(T, size, put, get)                                                              \
    COPY(T, size, put, cm_shmem_put)                                                               \
    COPY(T, size, get, cm_shmem_get)                                                               \
    COPY(T, size, put##_nbi, cm_shmem_put_nbi)                                                     \
    COPY(T, size, get##_nbi, cm_shmem_get_nbi)                                                     \
    SIGNAL(T, size, put##_signal, false)                                                           \
    SIGNAL(T, size, put##_signal_nbi, true)

#define STRIDED(T, size, name, motion)                                                             \
    DEFINE_BOTH(void, name, motion(dest, source, dst, sst, nelems, pe, size, __func__), T *dest,   \
                const T *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe)

#define RETURN_ELEMENT(T)                                                                          \
    T value;                                                                                       \
    motion_g(&value, source, sizeof value, pe, __func__);                                          \
    return value

#define TYPED(T, name, unused)                                                                     \
    CONTIGUOUS(T, sizeof(T), name##_put, name##_get)                                               \
    STRIDED(T, sizeof(T), name##_iput, cm_shmem_iput)                                              \
    STRIDED(T, sizeof(T), name##_iget, cm_shmem_iget)                                              \
    DEFINE_BOTH(void, name##_p, motion_p(dest, &value, sizeof value, pe, __func__), T *dest,       \
                T value, int pe)                                                                   \
    DEFINE_BOTH(T, name##_g, RETURN_ELEMENT(T), const T *source, int pe)

#define SIZED(bits)                                                                                \
    CONTIGUOUS(void, bits / 8, _put##bits, _get##bits)                                             \
    STRIDED(void, bits / 8, _iput##bits, cm_shmem_iput)                                            \
    STRIDED(void, bits / 8, _iget##bits, cm_shmem_iget)

/* NOLINTEND(bugprone-macro-parentheses) */

SHMEM_DETAIL_STANDARD(TYPED, ~)
SHMEM_DETAIL_SIZES(SIZED)
CONTIGUOUS(void, 1, _putmem, _getmem)
