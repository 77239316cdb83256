/* The uses of one buffer in order of offset: a treap in which each node knows how far its subtree reaches. */
#ifndef TRACKER_ACCESS_USE_TREE_H
#define TRACKER_ACCESS_USE_TREE_H

#include "tracker/access/use.h"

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

/* Call after lowering node->range.end. */
void use_tree_shrank(struct use *node, uint64_t old_end);

struct use *use_tree_first(const struct use_tree *tree, struct range range);
struct use *use_tree_next(struct use *use, struct range range);
/* The first use that begins at or after `offset`. */
struct use *use_tree_from(const struct use_tree *tree, uint64_t offset);

#endif
