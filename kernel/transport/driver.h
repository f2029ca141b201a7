/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the transport needs from its driver: the module's network layer, or the simulator.
 * None of these sleeps or calls back into the core.
 */
#ifndef SDR_TRANSPORT_DRIVER_H
#define SDR_TRANSPORT_DRIVER_H

#include "ec/codec.h"
#include "transport/host.h"

#define SDR_BATCH_PACKETS 48
#define SDR_BATCH_BYTES 65000

/* The driver's side of a lane: routes, a timer, deferred work and packet memory. */
struct sdr_link;

/* Counted packet memory. Once sent, its bytes are never changed. */
struct sdr_buf {
	u8 *data;
	void *owner;
};

struct sdr_frame {
	struct sdr_buf buf;
	u32 len;
};

/* UDP payloads for one path, in order. */
struct sdr_batch {
	struct sdr_frame frames[SDR_BATCH_PACKETS];
	u32 count;
	u16 entropy;		/* Picks the source port; 0 is the device's own port. */
};

struct sdr_route {
	u32 max_packet;		/* UDP payload that may be sent on the route; 0 if there is none. */
	u32 hinted_packet;	/* No more than that: what ICMP has said that it carries. */
	bool single_path;	/* The source port cannot steer, as under IPsec. */
};

/* How many CPUs may run deferred work. */
u32 sdr_drv_nr_cpus(void);

struct sdr_link *sdr_drv_link_open(struct sdr_host *host, struct sdr_lane *lane,
				   const struct sdr_flow_key *key);
/* The flow can no longer be found, and asks for no more runs. Once the timer, deferred work and
 * all current readers have finished, the driver calls sdr_lane_free() and frees the link.
 */
void sdr_drv_link_close(struct sdr_link *link);
/* Call sdr_lane_work() soon, after other work has had a turn. With @own_cpu, choose a CPU that is
 * not busy with another link, and stay there.
 */
void sdr_drv_link_defer(struct sdr_link *link, bool own_cpu);
/* Call sdr_lane_timer() at this time, in place of any time asked for before. The lock of the
 * lane's sender is held.
 */
void sdr_drv_link_timer(struct sdr_link *link, u64 deadline_ns);
/* Whether less than @bytes of the link's packets wait in the host's own queues. If not, the driver
 * calls sdr_lane_work() once that is so.
 */
bool sdr_drv_link_has_room(struct sdr_link *link, u32 bytes);

/* One caller at a time uses the next five on a link. The first is called once a batch. */
void sdr_drv_link_route(struct sdr_link *link, struct sdr_route *route);
/* Finds @len bytes, after those of the last commit if it can. Each call ends the one before. */
bool sdr_drv_buf_reserve(struct sdr_link *link, u32 len, struct sdr_buf *buf);
/* Keeps the first @len reserved bytes, and gives the caller one reference to them. */
void sdr_drv_buf_commit(struct sdr_link *link, const struct sdr_buf *buf, u32 len);
/* Reserves and commits up to @count frames of @len bytes. Returns how many. */
u32 sdr_drv_buf_alloc(struct sdr_link *link, u32 len, struct sdr_frame *frames, u32 count);
/* Sends each frame whole or discards it, counts it, and consumes one reference to it. Returns false
 * if the host's own queue refused any.
 */
bool sdr_drv_link_send(struct sdr_link *link, const struct sdr_batch *batch);

/* Buffers with one owner share their references. */
void sdr_drv_buf_get(const struct sdr_buf *buf, u32 refs);
void sdr_drv_buf_put(const struct sdr_buf *buf, u32 refs);

#define SDR_MAX_SUM_SOURCES 16

/* One XOR parity packet's work. Each buffer has @len bytes from its data on. */
struct sdr_sum {
	struct sdr_buf to;
	struct sdr_buf from[SDR_MAX_SUM_SOURCES];
	u32 count;
	u32 len;
	void (*done)(struct sdr_lane *lane, bool right);
};

/* Offers a sum to an engine. If it is taken, the driver keeps the buffers and the lane until the
 * engine is done with them, and calls sum->done() then.
 */
bool sdr_drv_link_start_sum(struct sdr_link *link, const struct sdr_sum *sum);

/* Copies and sends one control packet, which is neither trimmable nor ECN-capable.
 * Any CPU may call it, also under a QP's lock. @link is one with that @key, or NULL.
 */
void sdr_drv_send_control(struct sdr_host *host, struct sdr_link *link,
			  const struct sdr_flow_key *key, u16 entropy, const u8 *data, u32 len);
/* The largest UDP payload that the interface takes from this peer. */
u32 sdr_drv_max_packet(struct sdr_host *host, const struct sdr_flow_key *key);

/* Memory to decrypt a body into, which an engine can read after the burst; NULL if none would. */
u8 *sdr_drv_lend(u32 len);

/* The most that may be held for all of an account's QPs; U64_MAX if it has no limit. */
u64 sdr_drv_account_limit(const struct sdr_account *account);
/* As sdr_alloc(), at the account's expense. Free it with sdr_free(). */
void *sdr_drv_account_alloc(struct sdr_account *account, size_t bytes);

enum sdr_repair {
	SDR_REPAIR_PARITY,
	SDR_REPAIR_HO,
	SDR_REPAIR_SACK,
	SDR_REPAIR_PROBE,
};

/* For tracing and rate-limited logging. */
void sdr_drv_trace_drop(struct sdr_host *host, enum sdr_drop reason);
void sdr_drv_log_mismatch(struct sdr_host *host, const struct sdr_addr *peer, enum sdr_drop reason);
void sdr_drv_trace_loss(struct sdr_link *link, u64 txn, u32 path);
void sdr_drv_trace_repair(struct sdr_link *link, u32 dsn, enum sdr_repair how);
void sdr_drv_trace_policy(struct sdr_link *link, enum sdr_code from, enum sdr_code to,
			  u32 loss_ppm, const char *reason);
void sdr_drv_trace_decode_error(struct sdr_link *link, u32 group);

#endif
