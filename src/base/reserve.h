/* Address space held back for allocations whose failure could not be told to anyone, such as that
 * of a reply. It is never touched, so it takes no physical memory. Thread-safe. */
#ifndef CM_BASE_RESERVE_H
#define CM_BASE_RESERVE_H

/* Takes as much of the reserve as can be had. */
void cm_reserve_open(void);
void cm_reserve_close(void);
/* Makes it whole again if a shortage has passed. One load if it is whole. */
void cm_reserve_top_up(void);

/* The system has the reserve between these two. */
void cm_reserve_release(void);
void cm_reserve_regain(void);

/* Evaluates an allocation, which gives NULL or false if it fails; and then once more with the
 * reserve. It fails only when that is spent too. */
#define VITAL(allocation)                                                                          \
    __extension__({                                                                                \
        __typeof__(allocation) vital_result = (allocation);                                        \
        if (__builtin_expect(!vital_result, 0)) {                                                  \
            cm_reserve_release();                                                                  \
            vital_result = (allocation);                                                           \
            cm_reserve_regain();                                                                   \
        }                                                                                          \
        vital_result;                                                                              \
    })

#endif
