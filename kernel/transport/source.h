/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The transport as the layer above sees it. A source is one user of a flow, and takes turns with
 * the others. Its owner holds a lock of its own across each sdr_source_*() call.
 */
#ifndef SDR_SOURCE_H
#define SDR_SOURCE_H

#include "lib/tree.h"
#include "transport/driver.h"

/* A full packet's body holds one unit header, and a multiple of this. */
#define SDR_CUT_BYTES 128
/* What may be allocated for a unit besides its length, and so for a packet, without a failure. */
#define SDR_UNIT_RESERVE_BYTES 256
#define SDR_RESERVE_BYTES (SDR_MAX_PACKET + SDR_MAX_UNITS * SDR_UNIT_RESERVE_BYTES)

struct sdr_fill;
struct sdr_notice;

/* A source's place in a lane's queue. */
struct sdr_turn {
	struct list_head link;
	struct sdr_source *source;
};

struct sdr_source {
	struct sdr_flow *flow;
	struct sdr_lane *home;
	struct sdr_account *account;
	struct sdr_notice *notice;	/* Memory for its last words, until it has said them. */
	u64 reserved_bytes;
	u16 assignment;		/* The one that gave it its home. */
	u8 lanes;		/* A bit for its home, and for each lane that it is striped over. */
	u8 queued;		/* Those of them in which it has a turn coming. */
	u8 mark;		/* Its bit in the packets that carry it. Others may share it. */

	/* Under the lock of its home's sender: */
	bool armed;
	struct sdr_turn turn;
	struct list_head reporting;
	struct sdr_node node;	/* In the timers, if armed. */

	struct list_head member;	/* Under the flow's lock. */
};

/* What one end tells the other about a flow, while they pair. */
struct sdr_terms {
	u64 id;
	u64 peer_id;		/* 0 until the flow is established. */
	u32 free_kib;
	u16 max_packet;
	bool retired;		/* Never told: such a flow must not be offered. */
};

void sdr_source_init(struct sdr_source *source, struct sdr_account *account);
/* Joins the current flow for @key, or a new one, and leaves any other. On failure, it stays. */
int sdr_source_attach(struct sdr_source *source, struct sdr_host *host,
		      const struct sdr_flow_key *key);
void sdr_source_detach(struct sdr_source *source);

/* The peer may hold units of the source that it has not yet placed. */
#define SDR_END_UNFINISHED BIT(0)
/* For a short while, the peer is to go on taking some of what is under way. */
#define SDR_END_DRAIN BIT(1)
/* The source sends no more. Its SDR_LAST_WORDS_BYTES leave at once and are delivered reliably, and
 * before any resend or parity of its units. Only the first call counts.
 */
void sdr_source_end(struct sdr_source *source, const void *last_words, u32 flags);

/* These three ask for an upcall. The caller ends with sdr_flow_send(). */
void sdr_source_want_fill(struct sdr_source *source);
/* With @now false, the report waits for the next ACK. */
void sdr_source_want_report(struct sdr_source *source, bool now);
void sdr_source_want_timer(struct sdr_source *source, u64 deadline_ns);

const struct sdr_flow_key *sdr_flow_key(const struct sdr_flow *flow);
/* Whether the peer has said that it no longer has this flow. Each source gets a timer upcall. */
bool sdr_flow_is_dead(const struct sdr_flow *flow);
/* Whether the path has been seen to drop even the smallest full packets. */
bool sdr_flow_is_impassable(const struct sdr_flow *flow);
/* 0 until it has been measured. */
u64 sdr_flow_rtt_ns(const struct sdr_flow *flow);
void sdr_flow_get_terms(struct sdr_flow *flow, struct sdr_terms *terms);
/* @packet begins with room for the header. Each @turn takes another path, in case one is dead. */
void sdr_flow_send_hello(struct sdr_flow *flow, u8 *packet, u32 len, u32 turn);

enum sdr_agreement {
	SDR_AGREED,
	SDR_PEER_IS_STALE,	/* The peer's flow is bound to an earlier one of ours, or older. */
	SDR_FLOW_IS_STALE,	/* Ours is bound to an earlier one of the peer's, and is retired. */
};

#define SDR_MAX_RTT_NS (10 * NSEC_PER_SEC)

/* @peer must be known to answer a hello of ours, which left @age_ns ago. */
enum sdr_agreement sdr_flow_agree(struct sdr_flow *flow, const struct sdr_terms *peer, u64 age_ns);

/* What the budgets allow a source to reserve for one purpose. */
struct sdr_share {
	u64 busy_bytes;
	u64 idle_bytes;
};

/* @own_bytes is what it has reserved for that purpose now. */
struct sdr_share sdr_source_share(const struct sdr_source *source, u64 own_bytes);
/* Changes the reservation *@own_bytes. False, with no change, if the budgets cannot cover it. */
bool sdr_source_reserve(struct sdr_source *source, u64 *own_bytes, u64 bytes);
/* Counts memory that is really held. */
void sdr_flow_charge(struct sdr_flow *flow, s64 bytes);

/* Never fails within what is reserved for the units at hand. @account may be NULL. */
void *sdr_rx_alloc(struct sdr_rx *rx, struct sdr_account *account, u32 bytes);
void sdr_rx_release(void *ptr);

/* What a unit says about the packet that carries it. */
#define SDR_HINT_EXPOSED BIT(0)	/* Nothing would hide the round trip of a resend. */
#define SDR_HINT_ALWAYS BIT(1)	/* Code it, whatever the loss. */
#define SDR_HINT_CODABLE BIT(2)	/* Coding is not forbidden. */
#define SDR_HINT_END BIT(3)	/* Someone waits for it: it ends a message. */
#define SDR_HINT_LARGE BIT(4)	/* Part of a message of SDR_SMALL_MESSAGE bytes or more. */
#define SDR_HINT_DATA BIT(5)	/* More than a report. */
#define SDR_HINT_TAIL BIT(6)	/* Within SDR_TAIL_BYTES of the end of its queue. */
#define SDR_SMALL_MESSAGE 8192
#define SDR_TAIL_BYTES 65536

/* What a source may plan with during one upcall. */
struct sdr_outlook {
	struct sdr_flow *flow;
	u64 now_ns;
	u64 bdp_bytes;
	u64 queue_bytes;	/* Set by the source: what it has waiting. */
	bool budget_limited;	/* Set by a source that ran out of credit. */
};

struct sdr_room {
	u8 *start;
	u32 bytes;
};

/* A fill begins with its outlook. */
static inline struct sdr_outlook *sdr_fill_outlook(struct sdr_fill *fill)
{
	return (struct sdr_outlook *)fill;
}

/* Space for one unit with at least @need bytes. If it starts at NULL, the turn is over. */
struct sdr_room sdr_fill_reserve(struct sdr_fill *fill, u32 need, u32 hints);
void sdr_fill_commit(struct sdr_fill *fill, u32 len, u32 hints);
/* Whether another packet may begin. */
bool sdr_fill_has_room(struct sdr_fill *fill);
/* The body of a full packet. */
u32 sdr_fill_body_bytes(const struct sdr_fill *fill);
/* Finds up to *@count full packets for one unit each, and sets *@count. It finds none while the
 * open packet has @need bytes left. The source's lock may be dropped until they are committed.
 */
const struct sdr_frame *sdr_fill_reserve_run(struct sdr_fill *fill, u32 need, u32 hints,
					     u32 *count);
void sdr_fill_commit_run(struct sdr_fill *fill, u32 count, u32 hints);
/* These enclose a turn. After it, the source may have other lanes. */
void sdr_source_begin_turn(struct sdr_source *source, struct sdr_fill *fill);
void sdr_source_end_turn(struct sdr_source *source, struct sdr_fill *fill);

/* The layer above. No lock is held in these, so a source may have left the flow in the meantime. */
struct sdr_upper_ops {
	/* Each of these three uses up the request that caused it. */
	void (*fill)(struct sdr_source *source, struct sdr_fill *fill);
	void (*report)(struct sdr_source *source, struct sdr_fill *fill);
	void (*timer)(struct sdr_source *source, struct sdr_flow *flow, u64 now_ns);
	/* Once for each data number, with well-formed bodies that were sent in a row. */
	void (*deliver)(struct sdr_rx *rx, struct sdr_host *host, struct sdr_flow *flow,
			const struct sdr_body *bodies, u32 count);
	/* Of one of the peer's sources. They may come more than once, in any order. */
	void (*last_words)(struct sdr_host *host, struct sdr_flow *flow, const u8 *words,
			   bool draining);
	/* A HELLO or DATAGRAM packet. */
	enum sdr_drop (*unbound)(struct sdr_host *host, const struct sdr_origin *from, u8 type,
				 const u8 *body, u32 len);
};

#endif
