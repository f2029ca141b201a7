// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the device and its port say about themselves. */

#include <linux/ethtool.h>
#include <linux/ipv6.h>
#include <linux/rtnetlink.h>
#include <linux/udp.h>
#include <rdma/ib_mad.h>

#include "rdma/datagram.h"
#include "rdma/work.h"
#include "uapi/sdr_abi.h"
#include "verbs/device.h"
#include "verbs/ops.h"

/* Acknowledgements wait for less than 4.096 us << 15, or 134 ms. */
#define SDR_ACK_DELAY_CODE 15
/* "sdr". It has the local bit set, so the IEEE gives it to nobody. Programs take 0 as a fault. */
#define SDR_VENDOR_ID 0x736472

int sdr_query_device(struct ib_device *ibdev, struct ib_device_attr *attr, struct ib_udata *udata)
{
	*attr = (struct ib_device_attr){
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = SDR_VENDOR_ID,
		.device_cap_flags = IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
				    IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_SRQ_RESIZE |
				    IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B |
				    IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_FLUSH_GLOBAL |
				    IB_DEVICE_ATOMIC_WRITE,
		.kernel_cap_flags = IBK_ALLOW_USER_UNREG,
		.max_mr_size = SDR_MAX_REGION_BYTES,
		.page_size_cap = SDR_PAGE_SIZES | SZ_4K,
		.max_qp = SDR_MAX_QP,
		.max_qp_wr = SDR_MAX_WR,
		.max_send_sge = SDR_MAX_SGE,
		.max_recv_sge = SDR_MAX_SGE,
		.max_sge_rd = SDR_STATED_READ_SGE,
		.max_cq = SDR_MAX_CQ,
		.max_cqe = SDR_MAX_CQE,
		.max_mr = SDR_MAX_MR,
		.max_mw = SDR_MAX_MW,
		.max_pd = SDR_MAX_PD,
		.max_ah = SDR_MAX_AH,
		.max_qp_rd_atom = SDR_MAX_RD_ATOMIC,
		.max_qp_init_rd_atom = SDR_MAX_RD_ATOMIC,
		.max_res_rd_atom = SDR_MAX_RD_ATOMIC * SDR_MAX_QP,
		.atomic_cap = IB_ATOMIC_GLOB,
		.max_mcast_grp = SDR_MAX_GROUPS,
		.max_mcast_qp_attach = SDR_MAX_GROUP_QPS,
		.max_total_mcast_qp_attach = SDR_MAX_GROUPS * SDR_MAX_GROUP_QPS,
		.max_srq = SDR_MAX_SRQ,
		.max_srq_wr = SDR_MAX_WR,
		.max_srq_sge = SDR_MAX_SGE,
		.max_fast_reg_page_list_len = SDR_MAX_FAST_PAGES,
		.max_pkeys = 1,
		.local_ca_ack_delay = SDR_ACK_DELAY_CODE,
		.timestamp_mask = U64_MAX,
		.hca_core_clock = NSEC_PER_MSEC, /* In kHz: a tick is a nanosecond. */
	};
	return 0;
}

enum ib_port_state sdr_port_state(const struct sdr_device *dev)
{
	const struct net_device *netdev = dev->endpoint.netdev;

	return netif_running(netdev) && netif_carrier_ok(netdev) ? IB_PORT_ACTIVE : IB_PORT_DOWN;
}

enum ib_mtu sdr_port_mtu(const struct sdr_device *dev)
{
	int headers = sizeof(struct ipv6hdr) + sizeof(struct udphdr) + SDR_DATAGRAM_HEADROOM;

	return ib_mtu_int_to_enum((int)READ_ONCE(dev->endpoint.netdev->mtu) - headers);
}

/* Reports the fastest InfiniBand rate that is not above the interface's, or else the slowest. */
static void sdr_port_speed(struct net_device *netdev, struct ib_port_attr *attr)
{
	static const struct {
		u32 mbps;
		u8 width;
		u16 speed;
	} rates[] = {
		{ 2500, IB_WIDTH_1X, IB_SPEED_SDR },	{ 5000, IB_WIDTH_1X, IB_SPEED_DDR },
		{ 10000, IB_WIDTH_1X, IB_SPEED_QDR },	{ 20000, IB_WIDTH_4X, IB_SPEED_DDR },
		{ 25000, IB_WIDTH_1X, IB_SPEED_EDR },	{ 40000, IB_WIDTH_4X, IB_SPEED_QDR },
		{ 50000, IB_WIDTH_1X, IB_SPEED_HDR },	{ 56000, IB_WIDTH_4X, IB_SPEED_FDR },
		{ 100000, IB_WIDTH_4X, IB_SPEED_EDR },	{ 200000, IB_WIDTH_4X, IB_SPEED_HDR },
		{ 400000, IB_WIDTH_4X, IB_SPEED_NDR },	{ 800000, IB_WIDTH_8X, IB_SPEED_NDR },
	};
	struct ethtool_link_ksettings link;
	size_t i = ARRAY_SIZE(rates) - 1;
	u32 mbps = 0;

	rtnl_lock();
	if (netdev->reg_state == NETREG_REGISTERED &&
	    !__ethtool_get_link_ksettings(netdev, &link) && link.base.speed != (u32)SPEED_UNKNOWN)
		mbps = link.base.speed;
	rtnl_unlock();

	while (i && rates[i].mbps > mbps)
		i--;
	attr->active_width = rates[i].width;
	attr->active_speed = rates[i].speed;
}

int sdr_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct sdr_device *dev = to_sdr_device(ibdev);
	struct net_device *netdev = dev->endpoint.netdev;

	attr->state = sdr_port_state(dev);
	if (attr->state == IB_PORT_ACTIVE)
		attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	else if (netif_running(netdev))
		attr->phys_state = IB_PORT_PHYS_STATE_POLLING;
	else
		attr->phys_state = IB_PORT_PHYS_STATE_DISABLED;
	attr->max_mtu = ib_mtu_int_to_enum(SDR_MAX_DATAGRAM);
	attr->active_mtu = sdr_port_mtu(dev);
	attr->phys_mtu = READ_ONCE(netdev->mtu);
	attr->gid_tbl_len = SDR_GID_TABLE_LEN;
	attr->ip_gids = true;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->max_msg_sz = SDR_MAX_MESSAGE;
	attr->pkey_tbl_len = 1;
	attr->max_vl_num = 1;
	sdr_port_speed(netdev, attr);
	return 0;
}

int sdr_get_port_immutable(struct ib_device *ibdev, u32 port, struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	immutable->gid_tbl_len = SDR_GID_TABLE_LEN;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

int sdr_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	if (index)
		return -EINVAL;
	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

enum rdma_link_layer sdr_get_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}
