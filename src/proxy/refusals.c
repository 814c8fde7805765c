#include "proxy/refusals.h"

#include "base/job.h"
#include "base/settings.h"
#include "base/status.h"
#include "batch/place.h"
#include "memory/address.h"
#include "network/network.h"

#include <inttypes.h>

#define U64 "%" PRIu64
#define HEX "%#" PRIx64

/* The host's own checks have the best words, unless the memory has changed since. */
static void explain_range(uint64_t address, uint64_t bytes) {
    struct place unused;
    const void *const pointer = (const void *)(uintptr_t)address;
    if (cm_address_check(pointer, bytes, "a kernel's pointer") == COMM_OK &&
        cm_place_of(pointer, bytes, true, &unused) == COMM_OK) {
        cm_set_reason("a kernel's range of " U64 " bytes from " HEX " leaves the memory there; "
                      "check the counts, the strides and the offset",
                      bytes, address);
    }
}

static void explain_wait(enum communication_problem problem, uint64_t word, uint64_t seen) {
    if (problem == COMM_DETAIL_PROBLEM_LOST) {
        cm_network_explain_any_loss();
        return;
    }
    cm_set_reason("a kernel waited %g s for the word at " HEX ", and it is " HEX "; check that its "
                  "signal is sent, and that the host is not freeing memory or loading kernels "
                  "meanwhile, or raise COMM_TIMEOUT",
                  (double)cm_settings.timeout_ns / (double)SECOND, word, seen);
}

comm_status_t cm_refusal_explain(const struct order *order) {
    const enum communication_problem problem = (enum communication_problem)order_type(order);
    const uint64_t a = order->a;
    const uint64_t b = order->b;
    switch (problem) {
    case COMM_DETAIL_PROBLEM_FLAGS:
        cm_set_reason("flags " HEX " are invalid for a kernel's %s; use those of the host, and one "
                      "of COMM_BY_WAVE and COMM_BY_BLOCK%s",
                      a, b != 0 ? "atomic" : "copy", b != 0 ? ", and one scope" : "");
        break;
    case COMM_DETAIL_PROBLEM_OVERFLOW:
        cm_set_reason("a count of " U64 " with " U64 " bytes each makes a size or an extent "
                      "overflow; check for a negative count, and that strides count elements",
                      a, b);
        break;
    case COMM_DETAIL_PROBLEM_POINTER:
    case COMM_DETAIL_PROBLEM_LOCALE:
    case COMM_DETAIL_PROBLEM_BOUNDS:
        explain_range(a, b);
        break;
    case COMM_DETAIL_PROBLEM_PRIVATE:
        cm_set_reason("a wave or block was given one thread's own variable, at " HEX
                      "; use shared memory, or let the thread make the call alone",
                      a);
        break;
    case COMM_DETAIL_PROBLEM_MISALIGNED:
        cm_set_reason("the word at " HEX " is misaligned; align it to its " U64 " bytes", a, b);
        break;
    case COMM_DETAIL_PROBLEM_OLD:
        cm_set_reason("the place for the old value, " HEX ", is out of the kernel's reach; use a "
                      "variable, or memory of this GPU",
                      a);
        break;
    case COMM_DETAIL_PROBLEM_HOW:
        cm_set_reason("%d is no way to signal; use COMM_SIGNAL_SET or COMM_SIGNAL_ADD", (int)a);
        break;
    case COMM_DETAIL_PROBLEM_SIGNAL_ELSEWHERE:
        cm_set_reason("the signal is on locale " U64 " and dst on locale " U64 "; put both on one",
                      a, b);
        break;
    case COMM_DETAIL_PROBLEM_COMPARE:
        cm_set_reason("there is no comparison %d; use COMM_EQ to COMM_GE", (int)a);
        break;
    case COMM_DETAIL_PROBLEM_WORD_ELSEWHERE:
        cm_set_reason("the word is on locale " U64 "; wait on a word of this one", a);
        break;
    case COMM_DETAIL_PROBLEM_INCOHERENT:
        cm_set_reason("the word at " HEX " is in exposed GPU memory, where a running kernel may "
                      "never see others' writes; take it from comm_alloc or comm_alloc_local",
                      a);
        break;
    case COMM_DETAIL_PROBLEM_TIMEOUT:
    case COMM_DETAIL_PROBLEM_LOST:
        explain_wait(problem, a, b);
        break;
    case COMM_DETAIL_PROBLEM_HANDLE:
        cm_set_reason(U64 " is no handle of this GPU; pass what a nonblocking call returned here",
                      a);
        break;
    case COMM_DETAIL_PROBLEM_RANK:
        cm_set_reason("rank %d is out of range; use 1 to 8", (int)a);
        break;
    case COMM_DETAIL_PROBLEM_AXIS:
        cm_set_reason("axis %d is out of range; use 0 to %d", (int)a, (int)b - 1);
        break;
    case COMM_DETAIL_PROBLEM_NO_ARRAY:
        cm_set_reason("the counts, the strides or the shape is NULL; pass an array for each");
        break;
    case COMM_DETAIL_PROBLEM_REPEATED_DST:
        cm_set_reason("dst_strides[" U64 "] is 0, so " U64
                      " elements would land on one; only src may repeat",
                      a, b);
        break;
    case COMM_DETAIL_PROBLEM_INDICES:
        cm_set_reason("indices is " HEX "; pass a plain pointer that the kernel can read", a);
        break;
    case COMM_DETAIL_PROBLEM_INDEX:
        cm_set_reason("indices[" U64 "] is outside the axis, whose length is " U64
                      "; check the indices and the shape",
                      a, b);
        break;
    case COMM_DETAIL_PROBLEM_TILE_THREADS:
        cm_set_reason("the block has " U64 " threads, and the tile's layout is for " U64
                      "; launch blocks of that size, or change the layout",
                      a, b);
        break;
    case COMM_DETAIL_PROBLEM_TILE_NOT_TAKEN:
        cm_set_reason("the block has no tile in hand; call a collective only after its "
                      "tile_order's next() has returned true");
        break;
    case COMM_DETAIL_PROBLEM_TILE_TOO_LARGE:
        cm_set_reason("the tile sends " U64 " bytes, and the workspace is for " U64
                      "; create it with the tile's workspace_bytes()",
                      a, b);
        break;
    case COMM_DETAIL_PROBLEM_TILE_VARIANT:
        cm_set_reason("there is no variant %d of the all-reduce; use an all_reduce_variant",
                      (int)a);
        break;
    case COMM_DETAIL_PROBLEM_TILE_ROOT:
        cm_set_reason("root %d is no rank of the workspace's team; use 0 to %d", (int)a,
                      (int)b - 1);
        break;
    case COMM_DETAIL_PROBLEM_TILE_SHARES:
        cm_set_reason("dst's length of " U64 " does not divide into " U64
                      " equal shares; make it a multiple of the team's size",
                      a, b);
        break;
    case COMM_DETAIL_PROBLEM_TILE_MEMBERS_DIFFER:
        cm_set_reason("the member of rank " U64
                      " failed this tile collective or made another; see its message, and make the "
                      "same call on all, with tiles of one place, type and layout",
                      a);
        break;
    case COMM_DETAIL_PROBLEM_TILE_NO_WORKSPACE:
        cm_set_reason("the tile workspace is empty; pass one from create_tile_workspace");
        break;
    case COMM_DETAIL_PROBLEM_TILE_COUNT:
        cm_set_reason(
            "the count of tiles is %" PRId64
            "; pass 0 or more, and check for a view whose extent is negative or overflows",
            (int64_t)a);
        break;
    case COMM_DETAIL_PROBLEM_TILE_LAUNCHES_DIFFER:
        cm_set_reason("the member of rank " U64
                      " is in another launch than this one, the workspace's number " U64
                      "; make every launch and collective on all members, even after an error, and "
                      "create the workspace anew",
                      a, b);
        break;
    case COMM_DETAIL_PROBLEM_TILE_BROKEN:
        cm_set_reason("an earlier failure has left the tile workspace's members out of step; "
                      "destroy it and create another");
        break;
    }
    return communication_problem_status(problem);
}
