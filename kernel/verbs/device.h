/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The RDMA device of one network interface. */
#ifndef SDR_VERBS_DEVICE_H
#define SDR_VERBS_DEVICE_H

#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#include "net/endpoint.h"
#include "verbs/key.h"
#include "verbs/limits.h"

struct sdr_qp;

enum sdr_quota {
	SDR_QUOTA_PD,
	SDR_QUOTA_MR,
	SDR_QUOTA_MW,
	SDR_QUOTA_CQ,
	SDR_QUOTA_QP,
	SDR_QUOTA_SRQ,
	SDR_QUOTA_AH,
	SDR_NR_QUOTAS
};

struct sdr_device {
	struct ib_device ibdev;
	struct sdr_endpoint endpoint;
	struct sdr_key_table keys;
	struct xarray qps;		/* By number. */
	struct xarray ahs;		/* By index. Its lock is taken in any context. */
	atomic64_t qp_serial;
	u32 next_qpn;
	atomic_t quotas[SDR_NR_QUOTAS];	/* How many more objects processes may make. */

	struct mutex mcast_mutex;	/* Changes to the attachments. */
	struct hlist_head attachments[64];
	u32 nr_groups;

	struct sdr_cm_echo *cm_echo;

	struct net_device *gid_netdev;	/* The RDMA core takes GIDs from it and all above it. */
	netdevice_tracker gid_netdev_tracker;
	struct list_head node;		/* In the list of devices, under RTNL. */
	enum ib_port_state port_state;	/* As last announced, under RTNL. */
	int id;
};

extern struct workqueue_struct *sdr_doorbell_wq;

static inline struct sdr_device *to_sdr_device(struct ib_device *ibdev)
{
	return container_of(ibdev, struct sdr_device, ibdev);
}

static inline struct sdr_device *sdr_device_of_host(struct sdr_host *host)
{
	return container_of(host, struct sdr_device, endpoint.host);
}

static inline bool sdr_quota_take(struct sdr_device *dev, enum sdr_quota quota, bool user)
{
	return !user || atomic_dec_if_positive(&dev->quotas[quota]) >= 0;
}

static inline void sdr_quota_put(struct sdr_device *dev, enum sdr_quota quota, bool user)
{
	if (user)
		atomic_inc(&dev->quotas[quota]);
}

enum ib_port_state sdr_port_state(const struct sdr_device *dev);
/* The largest datagram that the interface carries. */
enum ib_mtu sdr_port_mtu(const struct sdr_device *dev);
/* Fails, with a line in the log, if packets cannot go between the two GIDs. */
int sdr_route_from_ah_attr(struct sdr_device *dev, const struct rdma_ah_attr *attr, bool connected,
			   struct sdr_origin *route);

int sdr_verbs_init(void);
/* Removes every device. */
void sdr_verbs_exit(void);

/* The registered device with the least ibdev.index that is at least @index, or NULL. The caller
 * ends with ib_device_put(), and checks rdma_dev_access_netns() itself.
 */
struct sdr_device *sdr_device_get_next(u32 index);

/* The RC or UC QP with the least number above @after_qpn, or NULL. Bottom halves must be
 * disabled, and the QP stays allocated until they are enabled.
 */
struct sdr_qp *sdr_device_next_qp(struct sdr_device *dev, u32 after_qpn);

#endif
