// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The parent is the NIC's PCI function, which is what NCCL, Mooncake, UCX and hwloc look for.
 *
 * A child must leave sysfs before its parent, so the NIC must take the interface along when it
 * goes. A bond or a bridge outlives its ports, and a veth has no NIC at all. These get a stand-in,
 * with the two entries of a PCI function that programs read: numa_node and net/INTERFACE.
 */
#include <linux/pci.h>
#include <linux/rtnetlink.h>
#include <linux/wait_bit.h>

#include "verbs/parent.h"

struct sdr_stand_in {
	/* SMC takes any RDMA device's parent for a PCI function, and shows users its ids. */
	u8 no_pci_ids[offsetof(struct pci_dev, dev)];
	struct device dev;
};

static ssize_t numa_node_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", dev_to_node(dev));
}
static DEVICE_ATTR_RO(numa_node);

static struct attribute *stand_in_attrs[] = { &dev_attr_numa_node.attr, NULL };
ATTRIBUTE_GROUPS(stand_in);

static struct attribute *no_attrs[] = { NULL };
static const struct attribute_group net_group = { .name = "net", .attrs = no_attrs };

/* A consumer's own devices, such as SCSI hosts, may hold one for longer than we do. */
static atomic_t nr_stand_ins;

static void release_stand_in(struct device *dev)
{
	kfree(container_of(dev, struct sdr_stand_in, dev));
	if (atomic_dec_and_test(&nr_stand_ins))
		wake_up_var(&nr_stand_ins);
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

static struct device *make_stand_in(struct net_device *netdev, int id)
{
	struct sdr_stand_in *stand_in = kzalloc(sizeof(*stand_in), GFP_KERNEL);
	struct device *dev;
	int err;

	if (!stand_in)
		return ERR_PTR(-ENOMEM);
	atomic_inc(&nr_stand_ins);
	dev = &stand_in->dev;
	device_initialize(dev);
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

struct device *sdr_parent_get(struct net_device *netdev, int id)
{
	ASSERT_RTNL();
	if (netdev->reg_state != NETREG_REGISTERED)
		return ERR_PTR(-ENODEV);
	return get_device(find_pci_function(netdev)) ?: make_stand_in(netdev, id);
}

void sdr_parent_follow_rename(struct device *parent, struct net_device *netdev)
{
	if (dev_is_pci(parent))
		return;
	sysfs_remove_group(&parent->kobj, &net_group);
	if (link_interface(parent, netdev))
		dev_warn(parent, "cannot link to %s\n", netdev->name);
}

void sdr_parent_put(struct device *parent)
{
	if (!dev_is_pci(parent))
		device_del(parent);
	put_device(parent);
}

void sdr_parents_exit(void)
{
	wait_var_event(&nr_stand_ins, !atomic_read(&nr_stand_ins));
}
