// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The parent is the NIC's PCI function, which is what NCCL, Mooncake, UCX and hwloc look for.
 *
 * A child must leave sysfs before its parent, so the NIC must take the interface along when it
 * goes. A bond or a bridge outlives its ports, and a veth has no NIC at all. These get a stand-in,
 * with the two entries of a PCI function that programs read: numa_node and net/INTERFACE.
 *
 * Consumers add children of their own, and an iSER session's SCSI host stays after the RDMA device
 * has gone. So a stand-in is then only retired, and leaves sysfs once nobody else holds it.
 */
#include <linux/delay.h>
#include <linux/pci.h>
#include <linux/rtnetlink.h>
#include <linux/workqueue.h>

#include "verbs/parent.h"

struct sdr_stand_in {
	/* SMC takes any RDMA device's parent for a PCI function, and shows users its ids. */
	u8 no_pci_ids[offsetof(struct pci_dev, dev)];
	struct device dev;
	struct list_head retired_node;
};

#define SDR_REAP_INTERVAL_MS 500

static DEFINE_IDA(stand_in_ids);
static LIST_HEAD(retired);
static DEFINE_MUTEX(retired_mutex);

static ssize_t numa_node_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", dev_to_node(dev));
}
static DEVICE_ATTR_RO(numa_node);

static struct attribute *stand_in_attrs[] = { &dev_attr_numa_node.attr, NULL };
ATTRIBUTE_GROUPS(stand_in);

static struct attribute *no_attrs[] = { NULL };
static const struct attribute_group net_group = { .name = "net", .attrs = no_attrs };

static void release_stand_in(struct device *dev)
{
	ida_free(&stand_in_ids, dev->id);
	kfree(container_of(dev, struct sdr_stand_in, dev));
}

/* Looks through interfaces that are bound to one beneath them, such as a VLAN or a macvlan. */
static struct device *find_pci_function(struct net_device *netdev)
{
	struct net_device *lower;
	struct list_head *iter;
	struct device *dev;

	for (dev = netdev->dev.parent; dev; dev = dev->parent)
		if (dev_is_pci(dev))
			return dev;
	netdev_for_each_lower_dev(netdev, lower, iter)
		if (lower->ifindex == dev_get_iflink(netdev) &&
		    netdev_master_upper_dev_get(lower) != netdev)
			return find_pci_function(lower);
	return NULL;
}

/* The node of the NICs at or beneath @netdev, if they are all on one. */
static int find_node(struct net_device *netdev)
{
	int node = NUMA_NO_NODE, next;
	struct net_device *lower;
	struct list_head *iter;

	if (netdev->dev.parent)
		return dev_to_node(netdev->dev.parent);
	netdev_for_each_lower_dev(netdev, lower, iter) {
		next = find_node(lower);
		if (node == NUMA_NO_NODE)
			node = next;
		else if (next != NUMA_NO_NODE && next != node)
			return NUMA_NO_NODE;
	}
	return node;
}

static int link_interface(struct device *dev, struct net_device *netdev)
{
	return sysfs_create_group(&dev->kobj, &net_group) ?:
	       sysfs_add_link_to_group(&dev->kobj, net_group.name, &netdev->dev.kobj, netdev->name);
}

static struct device *make_stand_in(struct net_device *netdev)
{
	struct sdr_stand_in *stand_in = kzalloc(sizeof(*stand_in), GFP_KERNEL);
	struct device *dev;
	int id, err;

	id = stand_in ? ida_alloc(&stand_in_ids, GFP_KERNEL) : -ENOMEM;
	if (id < 0) {
		kfree(stand_in);
		return ERR_PTR(id);
	}
	dev = &stand_in->dev;
	device_initialize(dev);
	dev->id = id;
	dev->release = release_stand_in;
	dev->groups = stand_in_groups;
	set_dev_node(dev, find_node(netdev));
	err = dev_set_name(dev, KBUILD_MODNAME ".%d", id) ?: device_add(dev);
	if (err)
		goto err_put;
	err = link_interface(dev, netdev);
	if (err)
		goto err_del;
	return dev;

err_del:
	device_del(dev);
err_put:
	put_device(dev);
	return ERR_PTR(err);
}

struct device *sdr_parent_get(struct net_device *netdev)
{
	ASSERT_RTNL();
	if (netdev->reg_state != NETREG_REGISTERED)
		return ERR_PTR(-ENODEV);
	return get_device(find_pci_function(netdev)) ?: make_stand_in(netdev);
}

void sdr_parent_follow_rename(struct device *parent, struct net_device *netdev)
{
	if (dev_is_pci(parent))
		return;
	sysfs_remove_group(&parent->kobj, &net_group);
	if (link_interface(parent, netdev))
		dev_warn(parent, "cannot link to %s\n", netdev->name);
}

/* Removes the retired stand-ins that only we hold, and returns whether that was all of them. */
static bool reap(void)
{
	struct sdr_stand_in *stand_in, *next;
	bool all;

	mutex_lock(&retired_mutex);
	list_for_each_entry_safe(stand_in, next, &retired, retired_node) {
		if (kref_read(&stand_in->dev.kobj.kref) > 1)
			continue;
		list_del(&stand_in->retired_node);
		device_unregister(&stand_in->dev);
	}
	all = list_empty(&retired);
	mutex_unlock(&retired_mutex);
	return all;
}

/* The driver core tells a parent nothing when a child leaves, so this polls. */
static void keep_reaping(struct work_struct *work)
{
	if (!reap())
		schedule_delayed_work(to_delayed_work(work),
				      msecs_to_jiffies(SDR_REAP_INTERVAL_MS));
}

static DECLARE_DELAYED_WORK(reaper, keep_reaping);

void sdr_parent_put(struct device *parent)
{
	if (dev_is_pci(parent)) {
		put_device(parent);
		return;
	}
	sysfs_remove_group(&parent->kobj, &net_group);
	mutex_lock(&retired_mutex);
	list_add(&container_of(parent, struct sdr_stand_in, dev)->retired_node, &retired);
	mutex_unlock(&retired_mutex);
	keep_reaping(&reaper.work);
}

void sdr_parents_exit(void)
{
	cancel_delayed_work_sync(&reaper);
	while (!reap()) {
		pr_notice_once(KBUILD_MODNAME ": unloading waits for iSER sessions to log out\n");
		msleep(SDR_REAP_INTERVAL_MS);
	}
	ida_destroy(&stand_in_ids);
}
