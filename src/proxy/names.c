#include "proxy/names.h"

#include <stdlib.h>

static char *name_at(const struct extents *names, uint64_t file) {
    const struct extent *const extent = cm_extents_find(names, file, 1);
    return extent != NULL ? extent->value : NULL;
}

void cm_names_learn(struct extents *names, const struct order *order) {
    char *name = name_at(names, order->file);
    if (name == NULL && (name = calloc(COMM_DETAIL_NAME_BYTES + 1, 1)) != NULL &&
        !cm_extents_add(names, order->file, 1, name)) {
        free(name);
        return;
    }
    /* Many waves spell the same name, which other threads may be printing by then. */
    if (name != NULL && order->a <= COMM_DETAIL_NAME_BYTES - sizeof order->b &&
        memcmp(name + order->a, &order->b, sizeof order->b) != 0) {
        memcpy(name + order->a, &order->b, sizeof order->b);
    }
}

struct site cm_names_site(const struct extents *names, const struct order *order) {
    const char *const name = name_at(names, order->file);
    return (struct site){
        name != NULL || order->file == 0 ? name : "a kernel",
        (int32_t)(order->header >> COMM_DETAIL_LINE_SHIFT & COMM_DETAIL_LINE_MASK)};
}

void cm_names_clear(struct extents *names) {
    while (names->root != NULL) {
        free(names->root->value);
        cm_extents_remove(names, names->root->start);
    }
}
