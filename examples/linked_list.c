/* Every locale walks one list whose links lead from locale to locale.
 *
 * A global pointer means the same everywhere, so a link is simply stored in its node. No read can
 * start before the last has ended, which rules out COMM_UNORDERED. COMM_CACHED suits: nodes that
 * were allocated together are fetched together. */
#include <communication.h>

#include <stdio.h>

#define NODES_EACH 500

struct node {
    struct node *next;
    long value;
};

static void require(comm_status_t status) {
    if (status != COMM_OK) {
        comm_abort(1);
    }
}

int main(void) {
    if (comm_init() != COMM_OK) {
        return 1;
    }
    const int here = comm_here();
    const int locales = comm_num_locales();

    /* Each locale allocates its nodes by itself, and tells the others where they are. */
    struct node **const pool = comm_alloc(1, sizeof(struct node *), COMM_HOST);
    struct node *const nodes = comm_alloc_local(NODES_EACH, sizeof *nodes, COMM_HOST);
    if (!pool || !nodes) {
        comm_abort(1);
    }
    *pool = comm_global(nodes);
    require(comm_barrier(COMM_TEAM_ALL));

    /* The list visits node 0 of every locale, then node 1 of every locale, and so on. */
    const int last = here == locales - 1;
    struct node *theirs = NULL;
    require(comm_copy(&theirs, comm_on(pool, last ? 0 : here + 1), 1, 0));
    for (int i = 0; i < NODES_EACH; i++) {
        nodes[i].next = i + last < NODES_EACH ? theirs + i + last : NULL;
        nodes[i].value = (long)i * locales + here;
    }
    require(comm_barrier(COMM_TEAM_ALL));

    struct node node = {0};
    long length = 0;
    int wrong = 0;
    require(comm_copy(&node.next, comm_on(pool, 0), 1, 0));
    while (node.next && !wrong) {
        require(comm_copy(&node, node.next, 1, COMM_CACHED));
        wrong = node.value != length++;
    }
    wrong |= length != (long)NODES_EACH * locales;

    printf("locale %d walked %ld nodes: %s\n", here, length, wrong ? "WRONG" : "verified");
    /* This is a barrier too, so no locale takes its nodes away while another still walks. */
    return comm_finalize() != COMM_OK || wrong;
}
