// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/tree.h"

static struct sdr_node *node_of(struct rb_node *rb)
{
	return rb ? rb_entry(rb, struct sdr_node, rb) : NULL;
}

void sdr_tree_insert(struct sdr_tree *tree, struct sdr_node *node, u64 key)
{
	struct rb_node **link = &tree->root.rb_node, *parent = NULL;

	if (!tree->last || key >= tree->last->key) {
		if (tree->last)
			link = &tree->last->rb.rb_right;
		parent = tree->last ? &tree->last->rb : NULL;
		tree->last = node;
	}
	while (*link) {
		parent = *link;
		link = key < node_of(parent)->key ? &parent->rb_left : &parent->rb_right;
	}
	if (!tree->first || key < tree->first->key)
		tree->first = node;
	node->key = key;
	rb_link_node(&node->rb, parent, link);
	rb_insert_color(&node->rb, &tree->root);
}

void sdr_tree_remove(struct sdr_tree *tree, struct sdr_node *node)
{
	if (tree->first == node)
		tree->first = node_of(rb_next(&node->rb));
	if (tree->last == node)
		tree->last = sdr_tree_prev(node);
	rb_erase(&node->rb, &tree->root);
}

struct sdr_node *sdr_tree_floor(const struct sdr_tree *tree, u64 key)
{
	struct rb_node *rb = tree->root.rb_node, *best = NULL;

	if (!rb || key < tree->first->key)
		return NULL;
	if (key == tree->first->key)
		return tree->first;
	if (key >= tree->last->key)
		return tree->last;
	while (rb) {
		if (node_of(rb)->key > key) {
			rb = rb->rb_left;
		} else {
			best = rb;
			rb = rb->rb_right;
		}
	}
	return node_of(best);
}

struct sdr_node *sdr_tree_prev(const struct sdr_node *node)
{
	return node_of(rb_prev(&node->rb));
}

struct sdr_node *sdr_tree_next(const struct sdr_node *node)
{
	return node_of(rb_next(&node->rb));
}
