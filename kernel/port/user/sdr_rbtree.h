/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The kernel's ordered-tree interface, kept balanced here as a treap. */
#ifndef SDR_RBTREE_H
#define SDR_RBTREE_H

#include "sdr_types.h"

struct rb_node {
	struct rb_node *parent, *rb_left, *rb_right;
	u32 priority;
};

struct rb_root {
	struct rb_node *rb_node;
};

#ifndef __cplusplus
#define rb_entry container_of

static inline void rb_link_node(struct rb_node *node, struct rb_node *parent, struct rb_node **link)
{
	*node = (struct rb_node){ .parent = parent };
	*link = node;
}

void rb_insert_color(struct rb_node *node, struct rb_root *root);
void rb_erase(struct rb_node *node, struct rb_root *root);
struct rb_node *rb_next(const struct rb_node *node);
struct rb_node *rb_prev(const struct rb_node *node);
#endif /* !__cplusplus */

#endif
