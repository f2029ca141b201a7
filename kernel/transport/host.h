/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The transport as its driver calls it.
 *
 * Every function of the core is called with bottom halves disabled, which is also the RCU read
 * section that keeps flows and QPs allocated. The driver begins a quantum on its way in.
 * Locks nest as: QP, host, a lane's sender, flow.
 */
#ifndef SDR_HOST_H
#define SDR_HOST_H

#include "ec/estimate.h"
#include "lib/quantum.h"
#include "transport/cc/estimator.h"
#include "transport/loose.h"

#define SDR_FLOW_BUCKETS 256
#define SDR_RESTART_BUCKETS 64
#define SDR_REMEMBERED_PEERS 128
#define SDR_NEVER U64_MAX

struct sdr_flow;
struct sdr_lane;
struct sdr_rx;
struct sdr_upper_ops;

struct sdr_flow_key {
	struct sdr_addr local;
	struct sdr_addr peer;
	u8 tclass;
	u8 peer_tclass;
};

/* What a flow had learnt when it closed. All zeroes knows nothing. */
struct sdr_known_peer {
	struct sdr_flow_key key;
	u64 expiry_ns;
	u64 rate;
	u64 base_ns;
	struct sdr_fates usual;
	struct sdr_loss_counts loss;
};

/* Memory that has been promised to peers, and the sources that draw on it. See budget.c. */
struct sdr_budget {
	atomic64_t reserved_bytes;
	atomic64_t users;
};

/* Shared by all hosts that share total_budget_mib. Starts zeroed. */
struct sdr_totals {
	struct sdr_budget budget;
	atomic64_t held_bytes;
};

/* Whoever pays for what a QP holds. The driver embeds it, zeroed, and keeps it while QPs use it. */
struct sdr_account {
	struct sdr_budget budget;
};

/* One device's end of all its flows. */
struct sdr_host {
	const struct sdr_config *config;
	const struct sdr_keyring *keyring;	/* See sdr_host_set_keyring(). */
	const struct sdr_upper_ops *upper;
	u64 __percpu *counters;	/* SDR_NR_COUNTERS of them. */
	struct sdr_totals *totals;
	atomic64_t flight_bytes;	/* Of all its flows, as of their last runs. */
	spinlock_t lock;	/* Changes to the three tables. */
	struct list_head by_id[SDR_FLOW_BUCKETS];
	struct list_head by_address[SDR_FLOW_BUCKETS];
	struct sdr_known_peer peers[SDR_REMEMBERED_PEERS];
	u64 restart_ns[SDR_RESTART_BUCKETS];	/* When an unknown flow may next be answered. */
	u64 probe_turn_ns;	/* For the next new flow to probe its size while idle. */
	u32 hash_seed;
	u32 nr_flows;
	struct sdr_loose loose;
};

void sdr_host_init(struct sdr_host *host, const struct sdr_config *config,
		   const struct sdr_upper_ops *upper, u64 __percpu *counters,
		   struct sdr_totals *totals);
/* A host starts with no secret. The ring that this replaces must outlive all current readers. */
void sdr_host_set_keyring(struct sdr_host *host, const struct sdr_keyring *keyring);
/* Closes the flows that still linger. No QP may be left. It is repeated until it returns true. */
bool sdr_host_fini(struct sdr_host *host);
/* Has the flows between two addresses send the reports that they are holding back. */
void sdr_host_hurry_reports(struct sdr_host *host, const struct sdr_origin *route);

static inline void sdr_count(struct sdr_host *host, enum sdr_counter counter, u64 n)
{
	sdr_percpu_add(&host->counters[counter], n);
}

/* Counts and traces a drop. */
void sdr_host_drop(struct sdr_host *host, enum sdr_drop reason);

/* Working memory of the receive path. The driver keeps one for each CPU, zeroed at first. */
size_t sdr_rx_bytes(void);
void sdr_rx_fini(struct sdr_rx *rx);
/* UDP payloads from one source port, one after another, as GRO joins them. They may have been
 * trimmed, and nobody may change them meanwhile.
 */
struct sdr_burst {
	struct sdr_origin from;
	struct sdr_bytes bytes;
	u32 len;
	u32 datagram_bytes;	/* Of each but the last, which may be shorter. */
};

/* Takes datagrams from the front of @burst while the quantum has room. If the cipher cannot be had,
 * it uses the quantum up and may take none; deferred work will get further.
 */
void sdr_rx_burst(struct sdr_rx *rx, struct sdr_host *host, struct sdr_burst *burst);
/* Ends some sdr_rx_burst() calls, in the same read section, and sends what they caused. */
void sdr_rx_flush(struct sdr_rx *rx);

/* Any CPU may call the rest at any time. */

/* Sends what the flow's QPs have asked for, if that is left to the caller. No lock may be held. */
void sdr_flow_send(struct sdr_flow *flow);
void sdr_lane_timer(struct sdr_lane *lane, struct sdr_rx *rx);
/* Returns whether the quantum ran out first, so that it must be called again. */
bool sdr_lane_work(struct sdr_lane *lane, struct sdr_rx *rx);
/* The last step of sdr_drv_link_close(). It is repeated until it returns true. */
bool sdr_lane_free(struct sdr_lane *lane);

#endif
