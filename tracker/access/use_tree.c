#include "tracker/access/use_tree.h"

static void update_reach(struct use *node)
{
    node->reach = node->range.end;
    if (node->left)
        node->reach = greater(node->reach, node->left->reach);
    if (node->right)
        node->reach = greater(node->reach, node->right->reach);
}

static struct use **link_to(struct use_tree *tree, const struct use *node)
{
    if (!node->parent)
        return &tree->root;
    return node->parent->left == node ? &node->parent->left : &node->parent->right;
}

static void rotate_up(struct use_tree *tree, struct use *node)
{
    struct use *parent = node->parent;
    bool was_left = parent->left == node;
    struct use **inner = was_left ? &node->right : &node->left;
    *link_to(tree, parent) = node;
    node->parent = parent->parent;
    *(was_left ? &parent->left : &parent->right) = *inner;
    if (*inner)
        (*inner)->parent = parent;
    *inner = parent;
    parent->parent = node;
    node->reach = parent->reach;
    update_reach(parent);
}

void use_tree_insert(struct use_tree *tree, struct use *use)
{
    uint64_t mixed = (use->moment.command + use->range.begin) * UINT64_C(0x9e3779b97f4a7c15);
    use->priority = (mixed ^ mixed >> 31) * UINT64_C(0xbf58476d1ce4e5b9) >> 32;
    use->left = use->right = use->parent = NULL;
    use->reach = use->range.end;
    struct use **link = &tree->root;
    while (*link) {
        struct use *node = use->parent = *link;
        node->reach = greater(node->reach, use->range.end);
        link = use->range.begin < node->range.begin ? &node->left : &node->right;
    }
    *link = use;
    while (use->parent && use->parent->priority < use->priority)
        rotate_up(tree, use);
}

void use_tree_shrank(struct use *node, uint64_t old_end)
{
    for (; node && node->reach == old_end; node = node->parent)
        update_reach(node);
}

void use_tree_remove(struct use_tree *tree, struct use *use)
{
    while (use->left && use->right)
        rotate_up(tree, use->left->priority > use->right->priority ? use->left : use->right);
    struct use *child = use->left ? use->left : use->right;
    *link_to(tree, use) = child;
    if (child)
        child->parent = use->parent;
    use_tree_shrank(use->parent, use->range.end);
}

/* The leftmost node of a subtree that ends past `offset`; the subtree must reach that far. */
static struct use *leftmost_past(struct use *node, uint64_t offset)
{
    for (;;) {
        if (node->left && node->left->reach > offset)
            node = node->left;
        else if (node->range.end > offset)
            return node;
        else
            node = node->right;
    }
}

struct use *use_tree_first(const struct use_tree *tree, struct range range)
{
    if (!tree->root || tree->root->reach <= range.begin || range_empty(range))
        return NULL;
    struct use *use = leftmost_past(tree->root, range.begin);
    return use->range.begin < range.end ? use : NULL;
}

struct use *use_tree_next(struct use *use, struct range range)
{
    for (;;) {
        if (use->right && use->right->reach > range.begin) {
            use = leftmost_past(use->right, range.begin);
        } else {
            while (use->parent && use->parent->right == use)
                use = use->parent;
            use = use->parent;
        }
        if (!use || use->range.begin >= range.end)
            return NULL;
        if (use->range.end > range.begin)
            return use;
    }
}

struct use *use_tree_from(const struct use_tree *tree, uint64_t offset)
{
    struct use *found = NULL;
    for (struct use *node = tree->root; node;) {
        if (node->range.begin >= offset)
            found = node;
        node = node->range.begin >= offset ? node->left : node->right;
    }
    return found;
}
