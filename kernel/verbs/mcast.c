// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Multicast: which QPs are attached to which group. The device joins a group for its first QP. */

#include <linux/jhash.h>

#include "verbs/datagram.h"
#include "verbs/device.h"
#include "verbs/ops.h"
#include "verbs/qp.h"

struct sdr_attachment {
	struct hlist_node node;
	struct sdr_addr group;
	struct sdr_vqp *qp;
	u8 count;		/* The RDMA core counts an attach with each LID apart. */
	struct rcu_head rcu;
};

static struct hlist_head *sdr_mcast_bucket(struct sdr_device *dev, const struct sdr_addr *group)
{
	return &dev->attachments[jhash(group, sizeof(*group), 0) % ARRAY_SIZE(dev->attachments)];
}

/* Returns the QP's attachment to the group, if it has one, and counts those of other QPs. */
static struct sdr_attachment *sdr_mcast_find(struct sdr_device *dev, const struct sdr_addr *group,
					     const struct sdr_vqp *qp, u32 *others)
{
	struct sdr_attachment *attachment, *found = NULL;

	lockdep_assert_held(&dev->mcast_mutex);
	*others = 0;
	hlist_for_each_entry(attachment, sdr_mcast_bucket(dev, group), node) {
		if (memcmp(&attachment->group, group, sizeof(*group)))
			continue;
		if (attachment->qp == qp)
			found = attachment;
		else
			++*others;
	}
	return found;
}

static int sdr_mcast_add(struct sdr_device *dev, const struct sdr_addr *group, struct sdr_vqp *qp)
{
	struct sdr_attachment *attachment;
	u32 others;
	int err;

	attachment = sdr_mcast_find(dev, group, qp, &others);
	if (attachment) {
		if (attachment->count == U8_MAX)
			return -ENOMEM;
		attachment->count++;
		return 0;
	}
	if (others == SDR_MAX_GROUP_QPS || (!others && dev->nr_groups == SDR_MAX_GROUPS))
		return -ENOMEM;
	attachment = kmalloc(sizeof(*attachment), GFP_KERNEL_ACCOUNT);
	if (!attachment)
		return -ENOMEM;
	if (!others) {
		err = sdr_endpoint_join(&dev->endpoint, group);
		if (err) {
			kfree(attachment);
			return err;
		}
		dev->nr_groups++;
	}
	attachment->group = *group;
	attachment->qp = qp;
	attachment->count = 1;
	hlist_add_head_rcu(&attachment->node, sdr_mcast_bucket(dev, group));
	return 0;
}

int sdr_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct sdr_device *dev = to_sdr_device(ibqp->device);
	struct sdr_addr group;
	int err;

	memcpy(&group, gid, sizeof(group));
	mutex_lock(&dev->mcast_mutex);
	err = sdr_mcast_add(dev, &group, to_sdr_vqp(ibqp));
	mutex_unlock(&dev->mcast_mutex);
	return err;
}

int sdr_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct sdr_device *dev = to_sdr_device(ibqp->device);
	struct sdr_attachment *attachment;
	struct sdr_addr group;
	u32 others;

	memcpy(&group, gid, sizeof(group));
	mutex_lock(&dev->mcast_mutex);
	attachment = sdr_mcast_find(dev, &group, to_sdr_vqp(ibqp), &others);
	if (attachment && !--attachment->count) {
		hlist_del_rcu(&attachment->node);
		kfree_rcu(attachment, rcu);
		if (!others) {
			sdr_endpoint_leave(&dev->endpoint, &group);
			dev->nr_groups--;
		}
	}
	mutex_unlock(&dev->mcast_mutex);
	return attachment ? 0 : -EINVAL;
}

/* The datagram counts as dropped only if no QP took it. */
enum sdr_drop sdr_mcast_deliver(struct sdr_device *dev, const struct sdr_arrival *arrival)
{
	const struct sdr_addr *group = &arrival->from->local;
	enum sdr_drop drop = SDR_DROP_NO_QP, result;
	struct sdr_attachment *attachment;

	hlist_for_each_entry_rcu(attachment, sdr_mcast_bucket(dev, group), node,
				 rcu_read_lock_bh_held()) {
		if (memcmp(&attachment->group, group, sizeof(*group)))
			continue;
		result = sdr_ud_deliver(attachment->qp, arrival);
		if (drop)
			drop = result;
	}
	return drop;
}
