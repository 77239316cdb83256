/* The uses of one buffer in order of offset: a treap in which each node knows how far its subtree reaches. */
#ifndef TRACKER_USE_TREE_H
#define TRACKER_USE_TREE_H

#include "tracker/use.h"

struct use_tree {
    struct use *root;
};

void use_tree_insert(struct use_tree *tree, struct use *use);
void use_tree_remove(struct use_tree *tree, struct use *use);

/* Call after raising use->range.end. */
static inline void use_tree_grew(struct use *use)
{
    for (struct use *node = use; node && node->reach < use->range.end; node = node->parent)
        node->reach = use->range.end;
}

struct use *use_tree_first(const struct use_tree *tree, struct range range);
struct use *use_tree_next(struct use *use, struct range range);
/* The first use that begins at or after `offset`, and the one after a use. */
struct use *use_tree_from(const struct use_tree *tree, uint64_t offset);
struct use *use_tree_after(struct use *use);

/* Visits the uses whose enclosing range overlaps `range`. The body may remove the one that it is given. */
#define FOR_EACH_USE(item, tree, range)                                \
    for (struct use *item = use_tree_first(tree, range), *item##_next; \
         item && (item##_next = use_tree_next(item, range), true); item = item##_next)

#endif
