// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A datagram has no handshake, so its stamp has to show that it is new.
 *
 * A sender's stamps rise, but it shares them among all its receivers. So its window is no bitmap,
 * but the stamps that arrived last. Whatever a host has forgotten, through a restart or for lack of
 * room, it makes up for by refusing the stamps that it might have seen.
 */
#include "lib/quantum.h"
#include "seal/senders.h"

/* So many may overtake a datagram. With them, a sender fits 1 KiB. */
#define WINDOW_STAMPS 116
#define MAX_SENDERS 4096
/* A sender whose clock is this far behind is heard from the start. */
#define START_SKEW_NS (10 * NSEC_PER_SEC)

struct sender {
	struct sdr_node node;
	struct list_head link;
	u64 newest_ns;
	u64 forgotten_ns;
	u64 stamps[WINDOW_STAMPS];
	u32 next;
};

void sdr_senders_init(struct sdr_senders *senders)
{
	memset(senders, 0, sizeof(*senders));
	spin_lock_init(&senders->lock);
	INIT_LIST_HEAD(&senders->by_age);
	senders->start_ns = sdr_now_ns();
}

static struct sender *oldest(struct sdr_senders *senders)
{
	return list_first_entry_or_null(&senders->by_age, struct sender, link);
}

static void forget(struct sdr_senders *senders, struct sender *sender)
{
	senders->forgotten_ns = max(senders->forgotten_ns, sender->newest_ns);
	sdr_tree_remove(&senders->by_id, &sender->node);
	list_del(&sender->link);
	senders->count--;
	sdr_free(sender);
}

bool sdr_senders_fini(struct sdr_senders *senders)
{
	while (senders->count && sdr_quantum_step(300))
		forget(senders, oldest(senders));
	return !senders->count;
}

/* Stamps before @expiry_ns are refused anyway. */
static struct sender *remember(struct sdr_senders *senders, u64 id, u64 expiry_ns)
{
	struct sender *sender = sdr_alloc(sizeof(*sender));

	if (!sender)
		return NULL;
	memset(sender, 0, sizeof(*sender));
	sender->forgotten_ns = senders->forgotten_ns;
	sender->newest_ns = senders->forgotten_ns;

	if (senders->count &&
	    (senders->count == MAX_SENDERS || oldest(senders)->newest_ns < expiry_ns))
		forget(senders, oldest(senders));
	sdr_tree_insert(&senders->by_id, &sender->node, id);
	list_add_tail(&sender->link, &senders->by_age);
	senders->count++;
	return sender;
}

static enum sdr_drop note(struct sender *sender, u64 stamp_ns)
{
	u32 i;

	if (stamp_ns <= sender->forgotten_ns)
		return SDR_DROP_REPLAY;
	for (i = 0; stamp_ns <= sender->newest_ns && i < ARRAY_SIZE(sender->stamps); i++)
		if (sender->stamps[i] == stamp_ns)
			return SDR_DROP_DUPLICATE;

	sender->newest_ns = max(sender->newest_ns, stamp_ns);
	sender->forgotten_ns = max(sender->forgotten_ns, sender->stamps[sender->next]);
	sender->stamps[sender->next] = stamp_ns;
	sender->next = (sender->next + 1) % ARRAY_SIZE(sender->stamps);
	return SDR_DROP_NONE;
}

enum sdr_drop sdr_senders_admit(struct sdr_senders *senders, u64 id, u64 stamp_ns, u64 max_skew_ns,
				bool management)
{
	const u64 wall_ns = sdr_wall_ns(), expiry_ns = wall_ns - min(max_skew_ns, wall_ns);
	enum sdr_drop drop = SDR_DROP_NO_MEMORY;
	struct sender *sender;

	if (stamp_ns < expiry_ns || stamp_ns > wall_ns + max_skew_ns)
		return SDR_DROP_CLOCK_SKEW;
	/* By the steady clock, since the wall clock is often set soon after a boot. */
	if (!management && stamp_ns + START_SKEW_NS + (sdr_now_ns() - senders->start_ns) < wall_ns)
		return SDR_DROP_REPLAY;

	spin_lock(&senders->lock);
	/* The clock has been set back, and new senders would be refused until it had caught up. */
	if (senders->forgotten_ns > wall_ns + max_skew_ns)
		senders->forgotten_ns = expiry_ns;
	sender = sdr_tree_entry(sdr_tree_find(&senders->by_id, id), struct sender);
	if (!sender && stamp_ns <= senders->forgotten_ns)
		drop = SDR_DROP_REPLAY;
	else if (!sender)
		sender = remember(senders, id, expiry_ns);
	if (sender)
		drop = note(sender, stamp_ns);
	if (!drop)
		list_move_tail(&sender->link, &senders->by_age);
	spin_unlock(&senders->lock);
	return drop;
}
