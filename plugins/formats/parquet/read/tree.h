/* A file's schema as weir sees it: fields, with the levels at which their parts are present. */
#ifndef PARQUET_TREE_H
#define PARQUET_TREE_H

#include "leaf.h"

/* Its field's shape says what it is: a leaf has none. */
typedef struct Node {
    WeirField *field;
    struct Node *children; /* one for each child of the field */
    size_t first_leaf;
    size_t leaf_count;
    uint32_t definition; /* below this level it is NULL; at it, a list or map is empty */
    uint32_t repetition; /* the level of a list's or map's further items */
    WeirText key;        /* the name in JSON, with its colon; only in a struct */
} Node;

typedef struct {
    Node root; /* a struct of the columns */
    WeirField root_field;
    GArray *leaves;
    GPtrArray *allocations;
} Tree;

bool tree_read(Tree *tree, const Footer *footer, WeirError **error);
void tree_clear(Tree *tree);

static inline Leaf *tree_leaf(const Tree *tree, size_t index)
{
    return &g_array_index(tree->leaves, Leaf, index);
}

#endif
