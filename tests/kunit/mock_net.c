// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The mock's side of the transport: one link, on which the peer hears everything at once. */
#include "peer.h"

struct buffer {
	u32 refs;
	u8 data[];
};

u32 sdr_drv_nr_cpus(void)
{
	return 1;
}

struct sdr_link *sdr_drv_link_open(struct sdr_host *host, struct sdr_lane *lane,
				   const struct sdr_flow_key *key)
{
	if (mock->link.lane)
		return NULL;
	mock->link = (struct sdr_link){ .lane = lane, .deadline_ns = SDR_NEVER };
	return &mock->link;
}

/* mock_exit() frees the lane. */
void sdr_drv_link_close(struct sdr_link *link)
{
	link->deadline_ns = SDR_NEVER;
}

void sdr_drv_link_defer(struct sdr_link *link, bool own_cpu)
{
	link->deferred = true;
}

void sdr_drv_link_timer(struct sdr_link *link, u64 deadline_ns)
{
	link->deadline_ns = deadline_ns;
}

void sdr_drv_link_route(struct sdr_link *link, struct sdr_route *route)
{
	*route = (struct sdr_route){ MOCK_MAX_PACKET, MOCK_MAX_PACKET };
}

u32 sdr_drv_max_packet(struct sdr_host *host, const struct sdr_flow_key *key)
{
	return MOCK_MAX_PACKET;
}

bool sdr_drv_buf_reserve(struct sdr_link *link, u32 len, struct sdr_buf *buf)
{
	struct buffer *buffer = sdr_alloc(struct_size(buffer, data, len));

	kfree(link->reserved);
	link->reserved = buffer;
	if (!buffer)
		return false;
	*buf = (struct sdr_buf){ buffer->data, buffer };
	return true;
}

void sdr_drv_buf_commit(struct sdr_link *link, const struct sdr_buf *buf, u32 len)
{
	struct buffer *buffer = buf->owner;

	WARN_ON(buffer != link->reserved);
	buffer->refs = 1;
	link->reserved = NULL;
	mock->live_buffers++;
}

u32 sdr_drv_buf_alloc(struct sdr_link *link, u32 len, struct sdr_frame *frames, u32 count)
{
	u32 i;

	for (i = 0; i < count && sdr_drv_buf_reserve(link, len, &frames[i].buf); i++) {
		frames[i].len = len;
		sdr_drv_buf_commit(link, &frames[i].buf, len);
	}
	return i;
}

void sdr_drv_buf_get(const struct sdr_buf *buf, u32 refs)
{
	struct buffer *buffer = buf->owner;

	buffer->refs += refs;
}

void sdr_drv_buf_put(const struct sdr_buf *buf, u32 refs)
{
	struct buffer *buffer = buf->owner;

	buffer->refs -= refs;
	if (buffer->refs)
		return;
	kfree(buffer);
	mock->live_buffers--;
}

bool sdr_drv_link_has_room(struct sdr_link *link, u32 bytes)
{
	return true;
}

bool sdr_drv_link_send(struct sdr_link *link, const struct sdr_batch *batch)
{
	for (u32 i = 0; i < batch->count; i++) {
		peer_hear(batch->frames[i].buf.data, batch->frames[i].len);
		sdr_drv_buf_put(&batch->frames[i].buf, 1);
	}
	return true;
}

bool sdr_drv_link_start_sum(struct sdr_link *link, const struct sdr_sum *sum)
{
	return false;
}

u8 *sdr_drv_lend(u32 len)
{
	return NULL;
}

void sdr_drv_send_control(struct sdr_host *host, struct sdr_link *link,
			  const struct sdr_flow_key *key, u16 entropy, const u8 *data, u32 len)
{
	peer_hear(data, len);
}

/* The counters tell the tests as much as these would. */
void sdr_drv_trace_drop(struct sdr_host *host, enum sdr_drop reason)
{
}

void sdr_drv_log_mismatch(struct sdr_host *host, const struct sdr_addr *addr, enum sdr_drop reason)
{
}

void sdr_drv_trace_loss(struct sdr_link *link, u64 txn, u32 path)
{
}

void sdr_drv_trace_repair(struct sdr_link *link, u32 dsn, enum sdr_repair how)
{
}

void sdr_drv_trace_policy(struct sdr_link *link, enum sdr_code from, enum sdr_code to,
			  u32 loss_ppm, const char *reason)
{
}

void sdr_drv_trace_decode_error(struct sdr_link *link, u32 group)
{
}
