/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* An ordered set of nodes with 64-bit keys. Work at either end needs no search. */
#ifndef SDR_TREE_H
#define SDR_TREE_H

#include <sdr_port.h>

struct sdr_node {
	struct rb_node rb;
	u64 key;
};

/* All zeroes is an empty tree. */
struct sdr_tree {
	struct rb_root root;
	struct sdr_node *first;
	struct sdr_node *last;
};

/* Goes after any nodes with the same key. */
void sdr_tree_insert(struct sdr_tree *tree, struct sdr_node *node, u64 key);
void sdr_tree_remove(struct sdr_tree *tree, struct sdr_node *node);
/* A node with the greatest key that is not above @key, or NULL. */
struct sdr_node *sdr_tree_floor(const struct sdr_tree *tree, u64 key);
struct sdr_node *sdr_tree_prev(const struct sdr_node *node);
struct sdr_node *sdr_tree_next(const struct sdr_node *node);

static inline struct sdr_node *sdr_tree_find(const struct sdr_tree *tree, u64 key)
{
	struct sdr_node *node = tree->first;

	if (!node || key > tree->last->key)
		return NULL;
	if (key != node->key)
		node = sdr_tree_floor(tree, key);
	return node && node->key == key ? node : NULL;
}

/* The @type whose member "node" is at @ptr, or NULL. */
#define sdr_tree_entry(ptr, type) ({ \
	struct sdr_node *node_ = (ptr); \
	node_ ? container_of(node_, type, node) : NULL; \
})

#endif
