// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The mock's life, clock and memory. */
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "mock_port.h"
#include "peer.h"

/* How long the peer takes to answer. */
#define TURN_NS (100 * NSEC_PER_USEC)

struct mock *mock;

u64 mock_now_ns(void)
{
	return mock->now_ns;
}

u64 mock_wall_ns(void)
{
	return mock->wall_ns;
}

u64 mock_random(void)
{
	if (mock->nr_scripted)
		return mock->scripted[--mock->nr_scripted];
	return prandom_u32_state(&mock->random);
}

void *sdr_alloc(size_t bytes)
{
	return mock && mock->no_memory ? NULL : kmalloc(bytes, GFP_ATOMIC);
}

void *sdr_alloc_charged(size_t bytes)
{
	return sdr_alloc(bytes);
}

u64 sdr_drv_account_limit(const struct sdr_account *account)
{
	return U64_MAX;
}

void *sdr_drv_account_alloc(struct sdr_account *account, size_t bytes)
{
	return sdr_alloc(bytes);
}

void sdr_recycle(void *ptr, size_t bytes)
{
	kfree(ptr);
}

int mock_init(struct kunit *test)
{
	u64 __percpu *counters = __alloc_percpu(SDR_NR_COUNTERS * sizeof(u64), sizeof(u64));
	struct sdr_rx *rx = vzalloc(sdr_rx_bytes());

	mock = vzalloc(sizeof(*mock));
	if (!mock || !rx || !counters) {
		vfree(mock);
		vfree(rx);
		free_percpu(counters);
		mock = NULL;
		return -ENOMEM;
	}
	mock->rx = rx;
	mock->now_ns = MOCK_START_NS;
	mock->from.local.bytes[15] = 1;
	mock->from.peer.bytes[15] = 2;
	prandom_seed_state(&mock->random, 1);
	sdr_codec_init();
	sdr_config_defaults(&mock->config, 0);
	mock->config.encryption = false;
	mock->config.flow_budget_mib = MOCK_BUDGET_MIB;
	mock->config.total_budget_mib = 4 * MOCK_BUDGET_MIB;
	sdr_host_init(&mock->host, &mock->config, &sdr_rdma_ops, counters, &mock->totals);
	sdr_qp_init(&mock->qp, &mock->host, &mock->account, 0, true);
	peer_init();
	return 0;
}

static void mock_enter(void)
{
	local_bh_disable();
	sdr_quantum_begin();
}

static void reset_qp(struct sdr_qp *qp)
{
	while (!sdr_qp_reset(qp))
		sdr_quantum_begin();
}

void mock_exit(struct kunit *test)
{
	if (!mock)
		return;
	mock_call(reset_qp);
	mock_enter();
	sdr_host_fini(&mock->host);
	while (mock->link.lane && !sdr_lane_free(mock->link.lane))
		sdr_quantum_begin();
	sdr_rx_fini(mock->rx);
	local_bh_enable();
	peer_fini();

	KUNIT_EXPECT_EQ(test, atomic64_read(&mock->totals.held_bytes), 0);
	KUNIT_EXPECT_EQ(test, atomic64_read(&mock->totals.budget.reserved_bytes), 0);
	KUNIT_EXPECT_EQ(test, mock->live_buffers, 0);
	kfree(mock->link.reserved);
	free_percpu(mock->host.counters);
	vfree(mock->rx);
	vfree(mock);
	mock = NULL;
}

void mock_connect(struct kunit *test, const struct mock_ids *ids, u32 peer_qpn, bool reliable)
{
	const struct sdr_qp_attr attr = {
		.access = SDR_ACCESS_REMOTE_WRITE | SDR_ACCESS_REMOTE_READ |
			  SDR_ACCESS_REMOTE_ATOMIC,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.min_rnr_timer = 12,
		.sending = true,
	};
	int err;

	mock->ids = *ids;
	mock->scripted[1] = ids->flow;
	mock->scripted[0] = ids->nonce;
	mock->nr_scripted = 2;
	sdr_qp_init(&mock->qp, &mock->host, &mock->account, ids->qpn, reliable);

	mock_enter();
	sdr_qp_lock(&mock->qp);
	err = sdr_qp_connect(&mock->qp, &mock->from.local, &mock->from.peer, 0, peer_qpn);
	sdr_qp_configure(&mock->qp, &attr);
	sdr_qp_unlock_and_send(&mock->qp);
	local_bh_enable();
	KUNIT_ASSERT_EQ(test, err, 0);
	mock->now_ns += TURN_NS;
}

void mock_call(void (*function)(struct sdr_qp *qp))
{
	mock_enter();
	sdr_qp_lock(&mock->qp);
	function(&mock->qp);
	sdr_qp_unlock_and_send(&mock->qp);
	local_bh_enable();
}

/* The generic cipher is given its key by a work item, which may need a turn. */
void mock_receive_burst(struct sdr_burst *burst)
{
	do {
		mock_enter();
		sdr_rx_burst(mock->rx, &mock->host, burst);
		sdr_rx_flush(mock->rx);
		local_bh_enable();
		cond_resched();
	} while (burst->len);
}

void mock_receive(const u8 *packet, u32 len)
{
	/* In a copy of the exact size, KASAN sees any read past the end. */
	u8 *copy = kmemdup(packet, len, GFP_KERNEL | __GFP_NOFAIL);
	struct sdr_burst burst = { mock->from, sdr_bytes_at(copy), len, len };

	mock_receive_burst(&burst);
	kfree(copy);
}

void mock_wait(u64 ns)
{
	const u64 end_ns = mock->now_ns + ns;
	struct sdr_link *link = &mock->link;

	while (mock->now_ns < end_ns) {
		u64 next_ns = link->deferred ? 0 : min(link->deadline_ns, end_ns);

		if (peer_owes_ack())
			next_ns = min_t(u64, next_ns, mock->now_ns + TURN_NS);
		mock->now_ns = max(next_ns, mock->now_ns + 1);
		if (peer_owes_ack())
			peer_ack();
		if (!link->deferred && link->deadline_ns > mock->now_ns)
			continue;
		link->deferred = false;
		if (link->deadline_ns <= mock->now_ns)
			link->deadline_ns = SDR_NEVER;
		mock_enter();
		link->deferred |= sdr_lane_work(link->lane, mock->rx);
		local_bh_enable();
	}
}

u64 mock_counter(enum sdr_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += per_cpu_ptr(mock->host.counters, cpu)[counter];
	return sum;
}

u64 mock_drops(enum sdr_drop reason)
{
	return mock_counter(sdr_drop_counter(reason));
}

MODULE_DESCRIPTION("KUnit suites of sdr_rdma");
MODULE_LICENSE("Dual BSD/GPL");
