// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sending and receiving on UD and GSI queue pairs. */

#include <linux/if_vlan.h>
#include <linux/ip.h>
#include <linux/local_lock.h>
#include <linux/udp.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "rdma/driver.h"
#include "rdma/sgl.h"
#include "verbs/datagram.h"
#include "verbs/device.h"
#include "verbs/qp.h"

/* For the quantum: to send or to deliver a datagram, besides its bytes. */
#define SDR_UD_COST 2000
/* The connection manager waits 4.3 s for a lost datagram. At 5% loss, 1 in 8,000 still is. */
#define SDR_GSI_COPIES 3
/* In a request's Q_Key: use the QP's own. */
#define SDR_QKEY_OF_QP BIT(31)
#define SDR_GRH_BYTES ((u32)sizeof(union rdma_network_hdr))

struct sdr_ud_packet {
	local_lock_t lock;
	u8 bytes[SDR_DATAGRAM_HEADROOM + SDR_MAX_DATAGRAM];
};

static struct sdr_ud_packet __percpu *sdr_ud_packets;

int sdr_ud_init(void)
{
	int cpu;

	sdr_ud_packets = alloc_percpu(struct sdr_ud_packet);
	if (!sdr_ud_packets)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		local_lock_init(&per_cpu_ptr(sdr_ud_packets, cpu)->lock);
	return 0;
}

void sdr_ud_exit(void)
{
	free_percpu(sdr_ud_packets);
}

/* Under the lock of this CPU's packet. Returns an enum sdr_status, or -EAGAIN. */
static int sdr_ud_send(struct sdr_vqp *qp, const struct sdr_wqe *wqe)
{
	struct sdr_device *dev = to_sdr_device(qp->ibqp->device);
	const struct sdr_send_wqe *copy = qp->sq.reader.copy;
	u8 *packet = this_cpu_ptr(sdr_ud_packets)->bytes;
	u8 *payload = packet + SDR_DATAGRAM_HEADROOM;
	struct sdr_datagram datagram = {
		.dest_qpn = copy->ud.qpn & SDR_MULTICAST_QPN,
		.src_qpn = qp->core.qpn,
		.qkey = copy->ud.qkey & SDR_QKEY_OF_QP ? qp->qkey : copy->ud.qkey,
		.imm = wqe->imm,
		.flags = wqe->flags & (SDR_WR_IMM | SDR_WR_SOLICITED),
	};
	u32 len = wqe->sgl.length, copies = 1;
	struct sdr_origin route;
	int err;

	if (wqe->status)
		return wqe->status;
	if (len > ib_mtu_enum_to_int(sdr_port_mtu(dev)))
		return SDR_LOC_LEN_ERR;
	if (!sdr_ah_route(dev, qp->keys.pd, copy->ud.ah_index, &route))
		return SDR_LOC_QP_OP_ERR;
	if (wqe->inline_data)
		memcpy(payload, wqe->inline_data, len);
	else if (len && !sdr_sgl_gather(&qp->core, &wqe->sgl, 0, payload, len))
		return SDR_LOC_PROT_ERR;

	if (qp->type == IB_QPT_GSI) {
		datagram.copy_id = get_random_u32() ?: 1;
		copies = SDR_GSI_COPIES;
		/* The message may end a connection, and its peer then waits for no report. */
		sdr_host_hurry_reports(&dev->endpoint.host, &route);
	}
	err = sdr_datagram_seal(&dev->endpoint.host, &route, packet, &datagram, len);
	if (err == -EAGAIN)
		return err;
	/* A datagram that cannot leave is counted, and lost like any other. */
	if (err)
		sdr_count(&dev->endpoint.host, SDR_CNT_XMIT_DISCARDS, 1);
	else
		sdr_endpoint_send_datagram(&dev->endpoint, &route, packet,
					   SDR_DATAGRAM_HEADROOM + len, copies);
	return SDR_OK;
}

/* Sends or flushes what is posted. A failed send stops only the send queue, in SQE. */
bool sdr_ud_run(struct sdr_vqp *qp)
{
	const struct sdr_wqe *wqe;

	if (qp->state != IB_QPS_RTS && qp->state != IB_QPS_SQE && qp->state != IB_QPS_ERR)
		return true;
	if (qp->state == IB_QPS_ERR && !sdr_drv_rq_flush(&qp->core))
		goto defer;

	while ((wqe = sdr_drv_sq_peek(&qp->core))) {
		struct sdr_send_done done = {
			.id = wqe->id,
			.status = SDR_FLUSH_ERR,
			.tag = wqe->tag,
			.length = wqe->sgl.length,
		};

		if (!sdr_quantum_step(SDR_UD_COST + min(done.length, SDR_MAX_DATAGRAM) / 2))
			goto defer;
		if (qp->state == IB_QPS_RTS) {
			int status;

			local_lock_nested_bh(&sdr_ud_packets->lock);
			status = sdr_ud_send(qp, wqe);
			local_unlock_nested_bh(&sdr_ud_packets->lock);
			if (status == -EAGAIN)
				goto defer;
			done.status = status;
			if (done.status)
				WRITE_ONCE(qp->state, IB_QPS_SQE);
		}
		done.signaled = done.status || wqe->flags & SDR_WR_SIGNALED;
		sdr_drv_sq_pop(&qp->core);
		sdr_drv_sq_complete(&qp->core, &done);
	}
	return true;

defer:
	sdr_drv_qp_defer(&qp->core);
	return false;
}

/* Rebuilds the IP header as RoCE v2 shows it: IPv6's in all 40 bytes, or IPv4's in the last 20. */
static enum rdma_network_type sdr_ud_build_grh(union rdma_network_hdr *grh,
					       const struct sdr_arrival *arrival)
{
	u32 udp_len = sizeof(struct udphdr) + SDR_DATAGRAM_HEADROOM + arrival->len;
	const struct sdr_origin *from = arrival->from;
	struct iphdr *ip = &grh->roce4grh;
	struct in6_addr local, peer;

	memcpy(&local, &from->local, sizeof(local));
	memcpy(&peer, &from->peer, sizeof(peer));
	memset(grh, 0, sizeof(*grh));

	if (!ipv6_addr_v4mapped(&local)) {
		grh->ibgrh.version_tclass_flow = cpu_to_be32(6 << 28 | from->tclass << 20);
		grh->ibgrh.paylen = cpu_to_be16(udp_len);
		grh->ibgrh.next_hdr = IPPROTO_UDP;
		grh->ibgrh.hop_limit = from->hop_limit;
		memcpy(&grh->ibgrh.sgid, &peer, sizeof(peer));
		memcpy(&grh->ibgrh.dgid, &local, sizeof(local));
		return RDMA_NETWORK_IPV6;
	}

	ip->version = 4;
	ip->ihl = sizeof(*ip) / 4;
	ip->tos = from->tclass;
	ip->tot_len = cpu_to_be16(sizeof(*ip) + udp_len);
	ip->frag_off = cpu_to_be16(IP_DF);
	ip->ttl = from->hop_limit;
	ip->protocol = IPPROTO_UDP;
	ip->saddr = peer.s6_addr32[3];
	ip->daddr = local.s6_addr32[3];
	ip_send_check(ip);
	return RDMA_NETWORK_IPV4;
}

/* The connection manager finds the GID to answer from by its address and its VLAN. */
static void sdr_ud_set_vlan(struct sdr_vqp *qp, const struct sdr_origin *from, struct ib_wc *wc)
{
	const struct ib_gid_attr *attr;
	union ib_gid gid;

	memcpy(&gid, &from->local, sizeof(gid));
	attr = rdma_find_gid_by_port(qp->ibqp->device, &gid, IB_GID_TYPE_ROCE_UDP_ENCAP, 1, NULL);
	if (IS_ERR(attr))
		return;
	if (!rdma_read_gid_l2_fields(attr, &wc->vlan_id, NULL) && wc->vlan_id < VLAN_N_VID)
		wc->wc_flags |= IB_WC_WITH_VLAN;
	rdma_put_gid_attr(attr);
}

static enum sdr_status sdr_ud_place(struct sdr_vqp *qp, const struct sdr_rqe *rqe,
				    const union rdma_network_hdr *grh,
				    const struct sdr_arrival *arrival)
{
	u32 len = SDR_GRH_BYTES + arrival->len;

	if (rqe->status)
		return rqe->status;
	if (!sdr_sgl_check(&qp->core, &rqe->sgl, len, SDR_RECEIVE_RIGHTS) ||
	    !sdr_sgl_scatter(&qp->core, &rqe->sgl, 0, sdr_bytes_at(grh), SDR_GRH_BYTES,
			     SDR_RECEIVE_RIGHTS))
		return SDR_LOC_PROT_ERR;
	if (arrival->len &&
	    !sdr_sgl_scatter(&qp->core, &rqe->sgl, SDR_GRH_BYTES, sdr_bytes_at(arrival->payload),
			     arrival->len, SDR_RECEIVE_RIGHTS))
		return SDR_LOC_PROT_ERR;
	return SDR_OK;
}

static enum sdr_drop sdr_ud_receive(struct sdr_vqp *qp, const struct sdr_arrival *arrival)
{
	const struct sdr_datagram *datagram = arrival->datagram;
	struct ib_wc wc = {
		.opcode = IB_WC_RECV,
		.byte_len = SDR_GRH_BYTES + arrival->len,
		.src_qp = datagram->src_qpn & SDR_MULTICAST_QPN,
		.wc_flags = IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE,
	};
	union rdma_network_hdr grh;
	enum sdr_status status;
	enum sdr_drop drop;

	if (qp->state < IB_QPS_RTR || qp->state == IB_QPS_ERR)
		return SDR_DROP_QP_STATE;
	if (datagram->qkey != qp->qkey)
		return SDR_DROP_QKEY;
	if (qp->type == IB_QPT_GSI && arrival->len != IB_MGMT_MAD_SIZE)
		return SDR_DROP_MALFORMED;
	drop = sdr_rq_poll(qp, wc.byte_len);
	if (drop)
		return drop;
	if (datagram->copy_id &&
	    sdr_endpoint_is_copy(&to_sdr_device(qp->ibqp->device)->endpoint, datagram->copy_id))
		return SDR_DROP_DUPLICATE;

	wc.network_hdr_type = sdr_ud_build_grh(&grh, arrival);
	if (qp->type == IB_QPT_GSI)
		sdr_ud_set_vlan(qp, arrival->from, &wc);
	if (datagram->flags & SDR_WR_IMM) {
		wc.wc_flags |= IB_WC_WITH_IMM;
		wc.ex.imm_data = cpu_to_be32(datagram->imm);
	}
	status = sdr_ud_place(qp, &qp->rq.rqe, &grh, arrival);
	wc.status = (enum ib_wc_status)status;
	sdr_rq_complete(qp, &wc, datagram->flags & SDR_WR_SOLICITED);
	if (status)
		sdr_vqp_fail(qp);
	return SDR_DROP_NONE;
}

enum sdr_drop sdr_ud_deliver(struct sdr_vqp *qp, const struct sdr_arrival *arrival)
{
	enum sdr_drop drop;

	sdr_quantum_use(SDR_UD_COST + arrival->len / 4);
	sdr_qp_lock(&qp->core);
	drop = sdr_ud_receive(qp, arrival);
	sdr_qp_unlock(&qp->core);
	return drop;
}

enum sdr_drop sdr_drv_datagram(struct sdr_host *host, const struct sdr_origin *from,
			       const struct sdr_datagram *datagram, const u8 *payload, u32 len)
{
	struct sdr_arrival arrival = { from, datagram, payload, len };
	struct sdr_device *dev = sdr_device_of_host(host);
	struct sdr_vqp *qp;

	if (len > SDR_MAX_DATAGRAM)
		return SDR_DROP_MALFORMED;
	if (datagram->dest_qpn == SDR_MULTICAST_QPN)
		return sdr_mcast_deliver(dev, &arrival);
	qp = xa_load(&dev->qps, datagram->dest_qpn);
	if (!qp || !sdr_vqp_is_datagram(qp))
		return SDR_DROP_NO_QP;
	return sdr_ud_deliver(qp, &arrival);
}
