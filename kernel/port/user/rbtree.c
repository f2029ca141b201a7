// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A treap: a search tree by the caller's order, and a heap by pseudo-random priority. */
#include "sdr_rbtree.h"

static struct rb_node **link_to(struct rb_node *node, struct rb_root *root)
{
	if (!node->parent)
		return &root->rb_node;
	return node->parent->rb_left == node ? &node->parent->rb_left : &node->parent->rb_right;
}

static void rotate_up(struct rb_node *node, struct rb_root *root)
{
	struct rb_node *parent = node->parent;
	bool left = parent->rb_left == node;
	struct rb_node **inner = left ? &node->rb_right : &node->rb_left;

	*link_to(parent, root) = node;
	node->parent = parent->parent;
	*(left ? &parent->rb_left : &parent->rb_right) = *inner;
	if (*inner)
		(*inner)->parent = parent;
	*inner = parent;
	parent->parent = node;
}

void rb_insert_color(struct rb_node *node, struct rb_root *root)
{
	static __thread u64 state;

	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	node->priority = state >> 32;
	while (node->parent && node->parent->priority < node->priority)
		rotate_up(node, root);
}

void rb_erase(struct rb_node *node, struct rb_root *root)
{
	struct rb_node *child;

	while (node->rb_left && node->rb_right)
		rotate_up(node->rb_left->priority > node->rb_right->priority ?
			  node->rb_left : node->rb_right, root);
	child = node->rb_left ? node->rb_left : node->rb_right;
	*link_to(node, root) = child;
	if (child)
		child->parent = node->parent;
}

static struct rb_node *child_of(const struct rb_node *node, bool right)
{
	return right ? node->rb_right : node->rb_left;
}

static struct rb_node *neighbour(const struct rb_node *node, bool right)
{
	struct rb_node *next = child_of(node, right);

	if (next) {
		while (child_of(next, !right))
			next = child_of(next, !right);
		return next;
	}
	while (node->parent && child_of(node->parent, right) == node)
		node = node->parent;
	return node->parent;
}

struct rb_node *rb_next(const struct rb_node *node)
{
	return neighbour(node, true);
}

struct rb_node *rb_prev(const struct rb_node *node)
{
	return neighbour(node, false);
}
