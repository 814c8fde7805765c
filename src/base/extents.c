#include "base/extents.h"

#include "base/util.h"

#include <stdlib.h>

/* A hash of the start serves as the treap's random priority. */
static uint64_t priority(const struct extent *node) {
    uint64_t hash = node->start;
    for (int round = 0; round < 2; round++) {
        hash = (hash ^ hash >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash ^ hash >> 29;
}

static struct extent *refresh(struct extent *node) {
    const struct extent *const left = node->left;
    const struct extent *const right = node->right;
    node->low = left != NULL ? left->low : node->start;
    node->high = right != NULL ? right->high : node->end;
    node->gap = larger(left != NULL ? larger(left->gap, node->start - left->high) : 0,
                       right != NULL ? larger(right->gap, right->low - node->end) : 0);
    return node;
}

/* Parts a tree into the ranges that start before `start`, and the rest. */
static void split(struct extent *node, uint64_t start, struct extent **before,
                  struct extent **rest) {
    if (node == NULL) {
        *before = NULL;
        *rest = NULL;
    } else if (node->start < start) {
        split(node->right, start, &node->right, rest);
        *before = refresh(node);
    } else {
        split(node->left, start, before, &node->left);
        *rest = refresh(node);
    }
}

static struct extent *join(struct extent *before, struct extent *after) {
    if (before == NULL || after == NULL) {
        return before != NULL ? before : after;
    }
    if (priority(before) > priority(after)) {
        before->right = join(before->right, after);
        return refresh(before);
    }
    after->left = join(before, after->left);
    return refresh(after);
}

bool cm_extents_add(struct extents *set, uint64_t start, uint64_t length, void *value) {
    struct extent *const node = malloc(sizeof *node);
    if (node == NULL) {
        return false;
    }
    *node = (struct extent){.start = start, .end = start + length, .value = value};
    struct extent *before = NULL;
    struct extent *after = NULL;
    split(set->root, start, &before, &after);
    set->root = join(join(before, refresh(node)), after);
    return true;
}

void cm_extents_remove(struct extents *set, uint64_t start) {
    struct extent *before = NULL;
    struct extent *node = NULL;
    struct extent *after = NULL;
    split(set->root, start, &before, &after);
    split(after, start + 1, &node, &after);
    free(node);
    set->root = join(before, after);
}

static struct extent *overlapping(struct extent *node, uint64_t start, uint64_t length) {
    while (node != NULL && (node->end <= start || node->start >= start + length)) {
        node = node->end <= start ? node->right : node->left;
    }
    return node;
}

const struct extent *cm_extents_find(const struct extents *set, uint64_t start, uint64_t length) {
    return overlapping(set->root, start, length);
}

void cm_extents_set_value(struct extents *set, uint64_t place, void *value) {
    overlapping(set->root, place, 1)->value = value;
}

const struct extent *cm_extents_next(const struct extents *set, uint64_t start) {
    const struct extent *best = NULL;
    for (const struct extent *node = set->root; node != NULL;) {
        best = node->start >= start ? node : best;
        node = node->start >= start ? node->left : node->right;
    }
    return best;
}

/* The start of the lowest gap of `length` in a tree that has one. */
static uint64_t lowest_gap(const struct extent *node, uint64_t length) {
    const struct extent *const left = node->left;
    const struct extent *const right = node->right;
    if (left != NULL && left->gap >= length) {
        return lowest_gap(left, length);
    }
    if (left != NULL && node->start - left->high >= length) {
        return left->high;
    }
    return right == NULL || right->low - node->end >= length ? node->end
                                                             : lowest_gap(right, length);
}

bool cm_extents_fit(const struct extents *set, uint64_t low, uint64_t high, uint64_t length,
                    uint64_t *start) {
    const struct extent *const root = set->root;
    if (root == NULL || root->low - low >= length) {
        *start = low;
    } else {
        *start = root->gap >= length ? lowest_gap(root, length) : root->high;
    }
    return high - *start >= length;
}

static void free_tree(struct extent *node) {
    if (node != NULL) {
        free_tree(node->left);
        free_tree(node->right);
        free(node);
    }
}

void cm_extents_clear(struct extents *set) {
    free_tree(set->root);
    set->root = NULL;
}
