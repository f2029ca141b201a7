// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The "dcp" queueing discipline: a trimming switch port for Linux routers and bridges. */
#include <linux/module.h>
#include <linux/random.h>
#include <net/inet_ecn.h>
#include <net/netlink.h>
#include <net/pkt_sched.h>
#include <net/udp.h>

#include "switch/frame.h"

struct dcp_sched {
	struct sdr_dcp_port port;	/* Options change under RTNL and the qdisc's lock. */
	struct sk_buff_head data;
	struct sk_buff_head control;
	struct tc_dcp_xstats stats;
};

static const struct nla_policy dcp_policy[TCA_DCP_MAX + 1] = {
	[1 ... TCA_DCP_MAX] = { .type = NLA_U32 },
};

static const u8 dcp_offsets[TCA_DCP_MAX + 1] = {
	[TCA_DCP_LIMIT] = offsetof(struct sdr_dcp_options, limit),
	[TCA_DCP_TRIM_THRESHOLD] = offsetof(struct sdr_dcp_options, trim_threshold),
	[TCA_DCP_ECN_THRESHOLD] = offsetof(struct sdr_dcp_options, ecn_threshold),
	[TCA_DCP_CONTROL_LIMIT] = offsetof(struct sdr_dcp_options, control_limit),
	[TCA_DCP_TRIM_BYTES] = offsetof(struct sdr_dcp_options, trim_bytes),
	[TCA_DCP_WEIGHT] = offsetof(struct sdr_dcp_options, weight),
	[TCA_DCP_DSCP_DATA] = offsetof(struct sdr_dcp_options, dscp_data),
	[TCA_DCP_DSCP_TRIMMED] = offsetof(struct sdr_dcp_options, dscp_trimmed),
	[TCA_DCP_DSCP_CONTROL] = offsetof(struct sdr_dcp_options, dscp_control),
	[TCA_DCP_UDP_PORT] = offsetof(struct sdr_dcp_options, udp_port),
	[TCA_DCP_REPAIR] = offsetof(struct sdr_dcp_options, repair),
	[TCA_DCP_RANDOM_PPM] = offsetof(struct sdr_dcp_options, random_ppm),
};

static u32 *dcp_option(struct sdr_dcp_options *options, int type)
{
	return (void *)options + dcp_offsets[type];
}

/* Returns the bytes that were queued, or 0 after a drop. */
static u32 dcp_admit(struct sk_buff *skb, struct Qdisc *sch, const struct dcp_frame *frame,
		     struct sk_buff **to_free)
{
	struct dcp_sched *q = qdisc_priv(sch);
	u32 random = q->port.options.random_ppm ? get_random_u32() : 0;
	bool control = false;

	switch (sdr_dcp_admit(&q->port, frame->kind, qdisc_pkt_len(skb), random)) {
	case SDR_DCP_MARK:
		q->stats.marked += INET_ECN_set_ce(skb);
		break;
	case SDR_DCP_TO_DATA:
		break;
	case SDR_DCP_TRIM:
		if (dcp_frame_trim(skb, &q->port.options, frame)) {
			q->stats.data_dropped++;
			goto drop;
		}
		qdisc_skb_cb(skb)->pkt_len = skb->len;
		q->stats.trimmed++;
		qdisc_qstats_overlimit(sch);
		fallthrough;
	case SDR_DCP_TO_CONTROL:
		control = true;
		break;
	case SDR_DCP_DROP_DATA:
		q->stats.data_dropped++;
		goto drop;
	case SDR_DCP_DROP_CONTROL:
		q->stats.control_dropped++;
		goto drop;
	}

	__skb_queue_tail(control ? &q->control : &q->data, skb);
	sdr_dcp_queued(&q->port, control, qdisc_pkt_len(skb));
	qdisc_qstats_backlog_inc(sch, skb);
	sch->q.qlen++;
	return qdisc_pkt_len(skb);

drop:
	qdisc_drop(skb, sch, to_free);
	return 0;
}

static int dcp_enqueue(struct sk_buff *skb, struct Qdisc *sch, struct sk_buff **to_free)
{
	int offered = qdisc_pkt_len(skb), packets = 0, bytes = 0;
	struct dcp_sched *q = qdisc_priv(sch);
	struct sk_buff *segments, *next;
	struct dcp_frame frame;

	dcp_frame_parse(skb, &q->port.options, &frame);
	if (frame.kind == SDR_DCP_TRIMMABLE && skb_is_gso(skb)) {
		/* Packets are trimmed one by one. */
		segments = skb_gso_segment(skb, netif_skb_features(skb) & ~NETIF_F_GSO_MASK);
		if (IS_ERR_OR_NULL(segments)) {
			q->stats.data_dropped++;
			return qdisc_drop(skb, sch, to_free);
		}
		consume_skb(skb);
		skb_list_walk_safe(segments, skb, next) {
			u32 queued;

			skb_mark_not_on_list(skb);
			qdisc_skb_cb(skb)->pkt_len = skb->len;
			queued = dcp_admit(skb, sch, &frame, to_free);
			packets += !!queued;
			bytes += queued;
		}
	} else {
		bytes = dcp_admit(skb, sch, &frame, to_free);
		packets = !!bytes;
	}
	if (!packets)
		return NET_XMIT_DROP;

	/* Parents will count one packet, of the size that they offered. */
	qdisc_tree_reduce_backlog(sch, 1 - packets, offered - bytes);
	return NET_XMIT_SUCCESS;
}

static struct sk_buff *dcp_dequeue(struct Qdisc *sch)
{
	struct dcp_sched *q = qdisc_priv(sch);
	bool control = sdr_dcp_control_is_next(&q->port);
	struct sk_buff *skb = __skb_dequeue(control ? &q->control : &q->data);

	if (!skb)
		return NULL;
	sdr_dcp_sent(&q->port, control, qdisc_pkt_len(skb));
	q->stats.control_sent += control;
	qdisc_qstats_backlog_dec(sch, skb);
	qdisc_bstats_update(sch, skb);
	sch->q.qlen--;
	return skb;
}

/* Packets that wait beyond a lowered limit stay, and drain as usual. */
static int dcp_change(struct Qdisc *sch, struct nlattr *opt, struct netlink_ext_ack *extack)
{
	struct dcp_sched *q = qdisc_priv(sch);
	struct sdr_dcp_options options = q->port.options;
	struct nlattr *attrs[TCA_DCP_MAX + 1];
	const char *problem;
	int type, err;

	if (!opt)
		return 0;
	/* Strict, but for NLA_F_NESTED, which tc and libnl leave out of TCA_OPTIONS. */
	err = nla_parse(attrs, TCA_DCP_MAX, nla_data(opt), nla_len(opt), dcp_policy, extack);
	if (err)
		return err;
	for (type = 1; type <= TCA_DCP_MAX; type++)
		if (attrs[type])
			*dcp_option(&options, type) = nla_get_u32(attrs[type]);

	problem = sdr_dcp_check(&options);
	if (problem) {
		if (extack)
			extack->_msg = problem;
		return -EINVAL;
	}

	sch_tree_lock(sch);
	q->port.options = options;
	sch_tree_unlock(sch);
	return 0;
}

static int dcp_init(struct Qdisc *sch, struct nlattr *opt, struct netlink_ext_ack *extack)
{
	struct dcp_sched *q = qdisc_priv(sch);

	__skb_queue_head_init(&q->data);
	__skb_queue_head_init(&q->control);
	sdr_dcp_defaults(&q->port.options);
	return dcp_change(sch, opt, extack);
}

static void dcp_reset(struct Qdisc *sch)
{
	struct dcp_sched *q = qdisc_priv(sch);

	__skb_queue_purge(&q->data);
	__skb_queue_purge(&q->control);
	q->port.data_bytes = 0;
	q->port.control_bytes = 0;
	q->port.credit_bytes = 0;
}

static int dcp_dump(struct Qdisc *sch, struct sk_buff *skb)
{
	struct nlattr *nest = nla_nest_start_noflag(skb, TCA_OPTIONS);
	struct dcp_sched *q = qdisc_priv(sch);
	int type;

	if (!nest)
		return -EMSGSIZE;
	for (type = 1; type <= TCA_DCP_MAX; type++) {
		if (nla_put_u32(skb, type, *dcp_option(&q->port.options, type))) {
			nla_nest_cancel(skb, nest);
			return -EMSGSIZE;
		}
	}
	return nla_nest_end(skb, nest);
}

static int dcp_dump_stats(struct Qdisc *sch, struct gnet_dump *dump)
{
	struct dcp_sched *q = qdisc_priv(sch);
	struct tc_dcp_xstats stats;

	sch_tree_lock(sch);
	stats = q->stats;
	stats.data_bytes = q->port.data_bytes;
	stats.control_bytes = q->port.control_bytes;
	sch_tree_unlock(sch);
	return gnet_stats_copy_app(dump, &stats, sizeof(stats));
}

static struct Qdisc_ops dcp_ops __read_mostly = {
	.id		= SDR_DCP_KIND,
	.priv_size	= sizeof(struct dcp_sched),
	.enqueue	= dcp_enqueue,
	.dequeue	= dcp_dequeue,
	.peek		= qdisc_peek_dequeued,
	.init		= dcp_init,
	.reset		= dcp_reset,
	.change		= dcp_change,
	.dump		= dcp_dump,
	.dump_stats	= dcp_dump_stats,
	.owner		= THIS_MODULE,
};

static int __init dcp_module_init(void)
{
	return register_qdisc(&dcp_ops);
}

static void __exit dcp_module_exit(void)
{
	unregister_qdisc(&dcp_ops);
}

module_init(dcp_module_init);
module_exit(dcp_module_exit);

MODULE_DESCRIPTION("Trimming switch port for sdr_rdma");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS("net-sch-" SDR_DCP_KIND);
