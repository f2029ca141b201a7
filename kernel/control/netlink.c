// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Dumps of devices, flows and QPs, and the commands for keys. Anyone may read the dumps, so they
 * hold no flow id, no nonce and no key.
 */
#include <linux/module.h>
#include <net/genetlink.h>

#include "control/cm_echo.h"
#include "control/netlink.h"
#include "ec/codec.h"
#include "net/routing.h"
#include "net/secrets.h"
#include "net/settings.h"
#include "offload/engine.h"
#include "port/linux/crypto.h"
#include "transport/info.h"
#include "uapi/sdr_netlink.h"
#include "verbs/counters.h"
#include "verbs/device.h"
#include "verbs/qp.h"

#define SDR_SAME(ours, public) static_assert((int)(ours) == (int)(public))
SDR_SAME(SDR_CODE_XOR, SDR_GENL_CODE_XOR);
SDR_SAME(SDR_CODE_MDS, SDR_GENL_CODE_MDS);
SDR_SAME(SDR_CODING_ALWAYS, SDR_GENL_CODING_ALWAYS);
SDR_SAME(SDR_CODING_NEVER, SDR_GENL_CODING_NEVER);
SDR_SAME(SDR_LIMIT_PAIRING, SDR_GENL_LIMIT_PAIRING);
SDR_SAME(SDR_LIMIT_PACING, SDR_GENL_LIMIT_PACING);
SDR_SAME(SDR_LIMIT_WINDOW, SDR_GENL_LIMIT_WINDOW);
SDR_SAME(SDR_LIMIT_BUDGET, SDR_GENL_LIMIT_BUDGET);
SDR_SAME(SDR_LIMIT_MEMORY, SDR_GENL_LIMIT_MEMORY);
SDR_SAME(SDR_LIMIT_CPU, SDR_GENL_LIMIT_CPU);
SDR_SAME(SDR_SECRET_BYTES, SDR_GENL_KEY_BYTES);
SDR_SAME(SDR_MAX_SECRETS, SDR_GENL_MAX_KEYS);

/* Where a dump goes on. */
struct sdr_cursor {
	u64 after;		/* The last object of this device that was sent; 0 at first. */
	u32 device;
} __packed;

/* Adds the first object above *@key and sets *@key to it. Returns 0, -ENOENT or -EMSGSIZE. */
typedef int sdr_put_next_fn(struct sk_buff *skb, struct sdr_device *dev, u64 *key);

static struct genl_family sdr_family;

static int put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, SDR_A_PAD);
}

static u32 offloads_of(const struct sdr_endpoint *ep)
{
	netdev_features_t features = READ_ONCE(ep->netdev->features);

	return (features & NETIF_F_GSO_UDP_L4 ? SDR_GENL_OFFLOAD_GSO : 0) |
	       (features & NETIF_F_GRO ? SDR_GENL_OFFLOAD_GRO : 0) |
	       (features & NETIF_F_CSUM_MASK ? SDR_GENL_OFFLOAD_TX_CHECKSUM : 0) |
	       (features & NETIF_F_RXCSUM ? SDR_GENL_OFFLOAD_RX_CHECKSUM : 0) |
	       (features & NETIF_F_SG ? SDR_GENL_OFFLOAD_SG : 0) |
	       (sdr_engine_in_use(SDR_JOB_COPY) ? SDR_GENL_OFFLOAD_DMA_COPY : 0) |
	       (sdr_engine_in_use(SDR_JOB_SUM) ? SDR_GENL_OFFLOAD_DMA_XOR : 0);
}

static int put_counter(struct sk_buff *skb, struct sdr_endpoint *ep, enum sdr_counter counter)
{
	struct nlattr *nest = nla_nest_start(skb, SDR_A_COUNTER);

	if (!nest || nla_put_string(skb, SDR_A_COUNTER_NAME, sdr_counter_name(counter)) ||
	    put_u64(skb, SDR_A_COUNTER_VALUE, sdr_counter_read(ep, counter)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_sealing(struct sk_buff *skb, const struct sdr_endpoint *ep)
{
	__be64 fingerprints[SDR_MAX_SECRETS];
	bool own;
	const u32 count = sdr_secrets_fingerprints(ep, fingerprints, &own);

	if (nla_put(skb, SDR_A_FINGERPRINTS, count * sizeof(fingerprints[0]), fingerprints) ||
	    (own && nla_put_flag(skb, SDR_A_OWN_KEYS)) ||
	    nla_put_u32(skb, SDR_A_ENCRYPTION, READ_ONCE(sdr_settings.core.encryption)) ||
	    nla_put_string(skb, SDR_A_CIPHER, sdr_cipher_name()))
		return -EMSGSIZE;
	return 0;
}

static int put_next_device(struct sk_buff *skb, struct sdr_device *dev, u64 *key)
{
	struct sdr_endpoint *ep = &dev->endpoint;
	int i;

	if ((*key)++)
		return -ENOENT;
	if (nla_put_u32(skb, SDR_A_IFINDEX, ep->netdev->ifindex) ||
	    nla_put_string(skb, SDR_A_IFNAME, ep->netdev->name) ||
	    nla_put_u32(skb, SDR_A_PORT_STATE, sdr_port_state(dev)) ||
	    nla_put_u32(skb, SDR_A_UDP_PORT, sdr_settings.udp_port) ||
	    nla_put_u32(skb, SDR_A_WIRE_VERSION, SDR_WIRE_VERSION) ||
	    nla_put_string(skb, SDR_A_CODEC, sdr_codec_name()) ||
	    nla_put_u32(skb, SDR_A_OFFLOADS, offloads_of(ep)) || put_sealing(skb, ep) ||
	    put_u64(skb, SDR_A_HELD_BYTES, atomic64_read(&ep->host.totals->held_bytes)))
		return -EMSGSIZE;
	for (i = 0; i < SDR_NR_COUNTERS; i++) {
		if (put_counter(skb, ep, i))
			return -EMSGSIZE;
	}
	return 0;
}

static int put_path(struct sk_buff *skb, const struct sdr_path_info *path)
{
	struct nlattr *nest = nla_nest_start(skb, SDR_A_PATH);

	if (!nest || nla_put_u32(skb, SDR_A_PATH_PORT, sdr_source_port(path->entropy)) ||
	    put_u64(skb, SDR_A_RTT_NS, path->rtt_ns) ||
	    put_u64(skb, SDR_A_PATH_QUEUE_NS, path->queue_ns) ||
	    put_u64(skb, SDR_A_PATH_SENT, path->sent_packets) ||
	    put_u64(skb, SDR_A_PATH_LOST, path->lost_packets) ||
	    (path->usable && nla_put_flag(skb, SDR_A_PATH_USABLE)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_lane(struct sk_buff *skb, const struct sdr_lane_info *lane)
{
	struct nlattr *nest = nla_nest_start(skb, SDR_A_LANE);

	if (!nest || nla_put(skb, SDR_A_LIMITED_NS, sizeof(lane->limited_ns), lane->limited_ns))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_totals(struct sk_buff *skb, const struct sdr_flow_info *info, u64 now_ns)
{
	u32 i;

	if (put_u64(skb, SDR_A_NOW_NS, now_ns) ||
	    put_u64(skb, SDR_A_ESTABLISHED_NS, info->established_ns) ||
	    put_u64(skb, SDR_A_SENT_BYTES, info->sent.bytes) ||
	    put_u64(skb, SDR_A_RECEIVED_BYTES, info->received_bytes) ||
	    put_u64(skb, SDR_A_PARITY_BYTES, info->sent.parity_bytes) ||
	    put_u64(skb, SDR_A_SENT_PACKETS, info->sent_packets) ||
	    put_u64(skb, SDR_A_LOST_PACKETS, info->lost_packets) ||
	    put_u64(skb, SDR_A_RESENT_PACKETS, info->sent.resent_packets) ||
	    put_u64(skb, SDR_A_REBUILT_PACKETS, info->sent.rebuilt_packets))
		return -EMSGSIZE;
	for (i = 0; i < info->nr_lanes; i++) {
		if (put_lane(skb, &info->lanes[i]))
			return -EMSGSIZE;
	}
	return 0;
}

/* What flows and QPs have in common. */
static int put_ends_and_code(struct sk_buff *skb, const struct sdr_flow_info *info)
{
	if (nla_put(skb, SDR_A_LOCAL, sizeof(info->key.local), &info->key.local) ||
	    nla_put(skb, SDR_A_PEER, sizeof(info->key.peer), &info->key.peer) ||
	    nla_put_u32(skb, SDR_A_TCLASS, info->key.tclass) ||
	    nla_put_u32(skb, SDR_A_PEER_TCLASS, info->key.peer_tclass) ||
	    nla_put_u32(skb, SDR_A_CODE, info->code) ||
	    nla_put_u32(skb, SDR_A_CODE_K, info->k) ||
	    nla_put_u32(skb, SDR_A_CODE_M, info->m))
		return -EMSGSIZE;
	return 0;
}

static int put_next_flow(struct sk_buff *skb, struct sdr_device *dev, u64 *key)
{
	struct sdr_flow_info info = {};
	struct sdr_flow *flow;
	u32 i;

	rcu_read_lock_bh();
	flow = sdr_host_next_flow(&dev->endpoint.host, *key);
	if (flow)
		sdr_flow_get_info(flow, &info);
	rcu_read_unlock_bh();
	if (!flow)
		return -ENOENT;
	*key = info.id;

	if (put_totals(skb, &info, sdr_now_ns()) || put_ends_and_code(skb, &info) ||
	    put_u64(skb, SDR_A_RTT_NS, info.rtt_ns) ||
	    put_u64(skb, SDR_A_MIN_RTT_NS, info.min_rtt_ns) ||
	    put_u64(skb, SDR_A_JITTER_NS, info.jitter_ns) ||
	    put_u64(skb, SDR_A_RATE_BPS, info.rate_bps) ||
	    put_u64(skb, SDR_A_WINDOW_BYTES, info.window_bytes) ||
	    put_u64(skb, SDR_A_INFLIGHT_BYTES, info.inflight_bytes) ||
	    put_u64(skb, SDR_A_HELD_BYTES, info.held_bytes) ||
	    put_u64(skb, SDR_A_PEER_FREE_BYTES, info.peer_free_bytes) ||
	    nla_put_string(skb, SDR_A_CONTROLLER, info.controller) ||
	    nla_put_u32(skb, SDR_A_LOSS_PPM, info.loss_ppm) ||
	    nla_put_u32(skb, SDR_A_BURST_X16, info.burst_x16) ||
	    nla_put_u32(skb, SDR_A_MAX_PACKET, info.max_packet) ||
	    nla_put_u32(skb, SDR_A_QPS, info.qps) ||
	    nla_put_u32(skb, SDR_A_LANES, info.nr_lanes) ||
	    nla_put_u32(skb, SDR_A_BACKOFF, info.backoff) ||
	    nla_put_u32(skb, SDR_A_LIMIT, info.limit))
		return -EMSGSIZE;
	for (i = 0; i < info.nr_paths; i++) {
		if (put_path(skb, &info.paths[i]))
			return -EMSGSIZE;
	}
	return 0;
}

static int describe_qp(struct sk_buff *skb, struct sdr_qp *qp)
{
	struct sdr_flow *flow = READ_ONCE(qp->source.flow);
	u8 coding = READ_ONCE(qp->attr.coding);
	struct sdr_flow_info info = {};

	if (nla_put_u32(skb, SDR_A_QPN, qp->qpn) ||
	    nla_put_u32(skb, SDR_A_QP_TYPE, sdr_vqp_of(qp)->type) ||
	    nla_put_u32(skb, SDR_A_QP_STATE, READ_ONCE(sdr_vqp_of(qp)->state)) ||
	    nla_put_u32(skb, SDR_A_QP_CODING, coding) ||
	    (sdr_vqp_awaits_budget(sdr_vqp_of(qp)) && nla_put_flag(skb, SDR_A_QP_BLOCKED)))
		return -EMSGSIZE;
	if (!flow)
		return 0;

	sdr_flow_get_info(flow, &info);
	if (coding == SDR_CODING_NEVER) {
		info.code = SDR_CODE_NONE;
		info.k = 0;
		info.m = 0;
	}
	return nla_put_u32(skb, SDR_A_PEER_QPN, READ_ONCE(qp->peer_qpn)) ?:
	       put_ends_and_code(skb, &info);
}

static int put_next_qp(struct sk_buff *skb, struct sdr_device *dev, u64 *key)
{
	struct sdr_qp *qp;
	int err = -ENOENT;

	rcu_read_lock_bh();
	qp = sdr_device_next_qp(dev, *key);
	if (qp) {
		*key = qp->qpn;
		err = describe_qp(skb, qp);
	}
	rcu_read_unlock_bh();
	return err;
}

static bool is_callers(struct netlink_callback *cb, const struct sdr_device *dev)
{
	return net_eq(dev->endpoint.net, sock_net(cb->skb->sk));
}

static int put_owner(struct sk_buff *skb, struct netlink_callback *cb, struct sdr_device *dev)
{
	if (!is_callers(cb, dev) && nla_put_u32(skb, SDR_A_NETNS_INODE, dev->endpoint.net->ns.inum))
		return -EMSGSIZE;
	return nla_put_string(skb, SDR_A_DEVICE_NAME, dev->ibdev.name);
}

/* Returns -ENOENT at the end of the device's objects, or -EMSGSIZE at the end of @skb. */
static int dump_device(struct sk_buff *skb, struct netlink_callback *cb, struct sdr_device *dev,
		       sdr_put_next_fn *put_next)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	struct sdr_cursor *cursor = (void *)cb->ctx;

	for (;;) {
		u64 key = cursor->after;
		void *header;
		int err;

		header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				     &sdr_family, NLM_F_MULTI, request->cmd);
		if (!header)
			return -EMSGSIZE;
		err = put_owner(skb, cb, dev) ?: put_next(skb, dev, &key);
		if (err) {
			genlmsg_cancel(skb, header);
			return err;
		}
		genlmsg_end(skb, header);
		cursor->after = key;
		cond_resched();
	}
}

/* A privileged container has the capability too, but is not in the initial namespace. */
static bool covers_all_netns(struct netlink_callback *cb)
{
	return nlmsg_find_attr(cb->nlh, GENL_HDRLEN, SDR_A_ALL_NETNS) &&
	       net_eq(sock_net(cb->skb->sk), &init_net) && netlink_capable(cb->skb, CAP_NET_ADMIN);
}

static bool is_wanted(struct netlink_callback *cb, struct sdr_device *dev)
{
	const struct nlattr *name = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, SDR_A_DEVICE_NAME);

	return (is_callers(cb, dev) || covers_all_netns(cb)) &&
	       (!name || !nla_strcmp(name, dev->ibdev.name));
}

static int dump(struct sk_buff *skb, struct netlink_callback *cb, sdr_put_next_fn *put_next)
{
	struct sdr_cursor *cursor = (void *)cb->ctx;
	struct sdr_device *dev;

	BUILD_BUG_ON(sizeof(*cursor) > sizeof(cb->ctx));
	while ((dev = sdr_device_get_next(cursor->device))) {
		int err = -ENOENT;

		/* The device of the last call may have gone since. */
		if (dev->ibdev.index != cursor->device)
			*cursor = (struct sdr_cursor) { .device = dev->ibdev.index };
		if (is_wanted(cb, dev))
			err = dump_device(skb, cb, dev, put_next);
		ib_device_put(&dev->ibdev);
		if (err != -ENOENT)
			return skb->len ?: err;
		*cursor = (struct sdr_cursor) { .device = cursor->device + 1 };
	}
	return skb->len;
}

static int dump_devices(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump(skb, cb, put_next_device);
}

static int dump_flows(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump(skb, cb, put_next_flow);
}

static int dump_qps(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump(skb, cb, put_next_qp);
}

/* CAP_NET_ADMIN is not enough: many containers have it, and the host's keys are not theirs. */
static const char *owner_of_keys(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *name = info->attrs[SDR_A_DEVICE_NAME];

	if (!netlink_capable(skb, CAP_SYS_ADMIN))
		return ERR_PTR(-EPERM);
	if (!name)
		return "";
	return *(const char *)nla_data(name) ? nla_data(name) : ERR_PTR(-EINVAL);
}

static int reply_with(struct genl_info *info, int type, const void *value, u32 len)
{
	struct sk_buff *reply = genlmsg_new(nla_total_size(len), GFP_KERNEL);
	void *header;

	if (!reply)
		return -ENOMEM;
	header = genlmsg_put_reply(reply, info, &sdr_family, 0, info->genlhdr->cmd);
	if (!header || nla_put(reply, type, len, value)) {
		nlmsg_free(reply);
		return -EMSGSIZE;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static int get_keys(struct sk_buff *skb, struct genl_info *info)
{
	const char *name = owner_of_keys(skb, info);
	u8 keys[SDR_MAX_SECRETS * SDR_SECRET_BYTES];
	int count, err;

	if (IS_ERR(name))
		return PTR_ERR(name);
	count = sdr_secrets_get(name, keys);
	err = count < 0 ? count : reply_with(info, SDR_A_KEYS, keys, count * SDR_SECRET_BYTES);
	memzero_explicit(keys, sizeof(keys));
	return err;
}

static int set_keys(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *keys = info->attrs[SDR_A_KEYS];
	const char *name = owner_of_keys(skb, info);

	if (IS_ERR(name))
		return PTR_ERR(name);
	if (!keys || nla_len(keys) % SDR_SECRET_BYTES ||
	    nla_len(keys) > SDR_MAX_SECRETS * SDR_SECRET_BYTES)
		return -EINVAL;
	return sdr_secrets_set(name, nla_data(keys), nla_len(keys) / SDR_SECRET_BYTES);
}

static int delete_keys(struct sk_buff *skb, struct genl_info *info)
{
	const char *name = owner_of_keys(skb, info);

	return IS_ERR(name) ? PTR_ERR(name) : sdr_secrets_delete(name);
}

static int get_cm_device(struct sk_buff *skb, struct genl_info *info)
{
	char name[IB_DEVICE_NAME_MAX];
	int err;

	if (!info->attrs[SDR_A_LOCAL])
		return -EINVAL;
	err = sdr_cm_device_name(genl_info_net(info), nla_data(info->attrs[SDR_A_LOCAL]), name);
	return err ?: reply_with(info, SDR_A_DEVICE_NAME, name, strlen(name) + 1);
}

static const struct nla_policy request_policy[] = {
	[SDR_A_DEVICE_NAME] = { .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX - 1 },
	[SDR_A_LOCAL] = NLA_POLICY_EXACT_LEN(sizeof(struct in6_addr)),
	[SDR_A_KEYS] = { .type = NLA_BINARY },
	[SDR_A_ALL_NETNS] = { .type = NLA_FLAG },
};

static const struct genl_small_ops operations[] = {
	{ .cmd = SDR_CMD_GET_DEVICE, .dumpit = dump_devices },
	{ .cmd = SDR_CMD_GET_FLOW, .dumpit = dump_flows },
	{ .cmd = SDR_CMD_GET_QP, .dumpit = dump_qps },
	{ .cmd = SDR_CMD_GET_KEYS, .doit = get_keys },
	{ .cmd = SDR_CMD_SET_KEYS, .doit = set_keys },
	{ .cmd = SDR_CMD_DEL_KEYS, .doit = delete_keys },
	{ .cmd = SDR_CMD_GET_CM_DEVICE, .doit = get_cm_device },
};

static struct genl_family sdr_family __ro_after_init = {
	.name = SDR_GENL_NAME,
	.version = SDR_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.policy = request_policy,
	.maxattr = ARRAY_SIZE(request_policy) - 1,
	.small_ops = operations,
	.n_small_ops = ARRAY_SIZE(operations),
};

int __init sdr_netlink_init(void)
{
	return genl_register_family(&sdr_family);
}

void sdr_netlink_exit(void)
{
	genl_unregister_family(&sdr_family);
}
