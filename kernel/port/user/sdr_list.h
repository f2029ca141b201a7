/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The part of the kernel's list interface that the portable core uses. */
#ifndef SDR_LIST_H
#define SDR_LIST_H

#include "sdr_types.h"

struct list_head {
	struct list_head *next, *prev;
};

#ifndef __cplusplus
static inline void INIT_LIST_HEAD(struct list_head *head)
{
	head->next = head;
	head->prev = head;
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline void list_add(struct list_head *node, struct list_head *after)
{
	node->prev = after;
	node->next = after->next;
	after->next->prev = node;
	after->next = node;
}

static inline void list_add_tail(struct list_head *node, struct list_head *head)
{
	list_add(node, head->prev);
}

static inline void __list_del(struct list_head *prev, struct list_head *next)
{
	prev->next = next;
	next->prev = prev;
}

static inline void list_del(struct list_head *node)
{
	__list_del(node->prev, node->next);
}

static inline void list_del_init(struct list_head *node)
{
	list_del(node);
	INIT_LIST_HEAD(node);
}

static inline void list_move_tail(struct list_head *node, struct list_head *head)
{
	list_del(node);
	list_add_tail(node, head);
}

static inline void list_splice_init(struct list_head *list, struct list_head *head)
{
	if (list_empty(list))
		return;
	list->next->prev = head;
	list->prev->next = head->next;
	head->next->prev = list->prev;
	head->next = list->next;
	INIT_LIST_HEAD(list);
}

#define list_entry container_of
#define list_first_entry(head, type, link) list_entry((head)->next, type, link)
#define list_last_entry(head, type, link) list_entry((head)->prev, type, link)
#define list_first_entry_or_null(head, type, link) \
	(list_empty(head) ? NULL : list_first_entry(head, type, link))

#define SDR_LIST_AT(it, node, head, link) \
	((node) == (head) ? NULL : list_entry(node, typeof(*(it)), link))
#define list_for_each_entry(it, head, link) \
	for (it = SDR_LIST_AT(it, (head)->next, head, link); it; \
	     it = SDR_LIST_AT(it, (it)->link.next, head, link))

#define list_add_rcu list_add
#define list_del_rcu list_del
#define list_for_each_entry_rcu(it, head, link, ...) list_for_each_entry(it, head, link)
#endif /* !__cplusplus */

#endif
