// Sorting, and walking in order.
#pragma once

#include <glib.h>

// What a comparison function returns, for numbers of any type. Evaluates them twice.
#define ASCENDING(one, other) (((one) > (other)) - ((one) < (other)))
#define DESCENDING(one, other) ASCENDING(other, one)

#define FOR_EACH_NODE(node, tree)                                                                  \
    for (GTreeNode * (node) = g_tree_node_first(tree); (node); (node) = g_tree_node_next(node))

// Owns its keys.
GTree *tree_by_text(GDestroyNotify free_value);
