/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A driver for the portable core, with one QP, a virtual clock and a record of all that it does. */
#ifndef SDR_MOCK_H
#define SDR_MOCK_H

#include <kunit/test.h>
#include <linux/prandom.h>

#include "rdma/driver.h"
#include "rdma/qp.h"
#include "transport/driver.h"

#define MOCK_MEMORY 8192
#define MOCK_DEPTH 64
#define MOCK_MAX_PACKET 1472
#define MOCK_BUDGET_MIB 64
#define MOCK_START_NS NSEC_PER_SEC

/* Each key covers all of the memory, with all rights, until it is revoked. */
enum mock_key {
	KEY_PLAIN = 0x1201,
	KEY_RELAXED,
	KEY_SPARE,
	KEY_UNKNOWN,
};

struct mock_ids {
	u64 flow;
	u32 qpn;
	u32 nonce;
};

struct sdr_link {
	struct sdr_lane *lane;
	void *reserved;
	u64 deadline_ns;
	bool deferred;
};

struct mock {
	struct sdr_config config;
	struct sdr_host host;
	struct sdr_link link;
	struct sdr_origin from;
	struct sdr_rx *rx;
	struct sdr_totals totals;
	struct sdr_account account;
	u64 now_ns;
	u64 wall_ns;
	u64 scripted[2];		/* The next random numbers, last first. */
	u32 nr_scripted;
	struct rnd_state random;
	u32 live_buffers;
	bool no_memory;

	struct sdr_qp qp;
	struct mock_ids ids;
	unsigned long events;		/* A bit for each enum sdr_qp_event. */

	u8 memory[MOCK_MEMORY] __aligned(8);
	u8 stores[MOCK_MEMORY];		/* How often each byte was stored, */
	u32 stored_by[MOCK_MEMORY];	/* and by which store last, counted from 1. */
	u32 nr_stores;
	bool revoked[KEY_UNKNOWN - KEY_PLAIN];

	struct sdr_wqe sq[MOCK_DEPTH];
	struct sdr_sge sq_sge[MOCK_DEPTH];
	struct sdr_send_done sent[MOCK_DEPTH];
	u32 sq_posted, sq_popped, nr_sent;
	u32 nr_local_runs;

	struct sdr_rqe rq[MOCK_DEPTH];
	struct sdr_sge rq_sge[MOCK_DEPTH];
	struct sdr_recv_done received[MOCK_DEPTH];
	u32 rq_posted, nr_received;
	bool shared_rq;

	struct sdr_datagram datagram;	/* The latest, whose payload is at the start of memory. */
	u32 nr_datagrams;
};

/* Cases run one at a time. */
extern struct mock *mock;

/* A suite's init and exit. The exit fails the case if the core has kept anything. */
int mock_init(struct kunit *test);
void mock_exit(struct kunit *test);

/* Takes the QP to RTS under these numbers. It has yet to pair. */
void mock_connect(struct kunit *test, const struct mock_ids *ids, u32 peer_qpn, bool reliable);
void mock_call(void (*function)(struct sdr_qp *qp));
void mock_receive(const u8 *packet, u32 len);
void mock_receive_burst(struct sdr_burst *burst);
/* Lets virtual time pass, with the flow's timer running and the peer acknowledging. */
void mock_wait(u64 ns);
u64 mock_counter(enum sdr_counter counter);
u64 mock_drops(enum sdr_drop reason);

/* The request's one SGE is @len bytes at @addr, and its id is its place in the queue. */
void mock_post_send(struct sdr_wqe wqe, u64 addr, u32 len);
void mock_post_receive(u64 addr, u32 len);
void mock_revoke(enum mock_key key);
/* Whether each of these bytes was stored exactly @times times. */
bool mock_stored(u64 addr, u32 len, u8 times);

#endif
