// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a device: "rdma link add", its interface's events, and removal. */

#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <net/addrconf.h>
#include <rdma/rdma_netlink.h>

#include "control/cm_echo.h"
#include "net/secrets.h"
#include "uapi/sdr_abi.h"
#include "verbs/datagram.h"
#include "verbs/device.h"
#include "verbs/ops.h"
#include "verbs/parent.h"
#include "verbs/qp.h"

#ifdef CONFIG_HIGHMEM
#error "The RDMA core cannot give a software device the addresses of high memory."
#endif

struct workqueue_struct *sdr_doorbell_wq;

/* Every device that has an endpoint, registered or not. */
static LIST_HEAD(sdr_devices);
/* The registered ones, by ibdev.index. */
static DEFINE_XARRAY(sdr_registered);
static DEFINE_IDA(sdr_device_ids);
/* Keeps two links from being added to one interface at once. */
static DEFINE_MUTEX(sdr_newlink_mutex);
static struct lock_class_key sdr_ahs_lock_class;

static void sdr_dealloc_driver(struct ib_device *ibdev)
{
	struct sdr_device *dev = to_sdr_device(ibdev);

	rtnl_lock();
	list_del(&dev->node);
	rtnl_unlock();
	sdr_endpoint_fini(&dev->endpoint);
	netdev_put(dev->gid_netdev, &dev->gid_netdev_tracker);
	sdr_parent_put(ibdev->dev.parent);
	ibdev->dev.parent = NULL;

	WARN_ON_ONCE(!xa_empty(&dev->qps) || !xa_empty(&dev->ahs) || dev->nr_groups);
	xa_destroy(&dev->qps);
	xa_destroy(&dev->ahs);
	sdr_key_table_fini(&dev->keys);
	mutex_destroy(&dev->mcast_mutex);
	ida_free(&sdr_device_ids, dev->id);
}

/* From here on the notifier can hold the device. This catches what it could not act on before. */
static int sdr_enable_driver(struct ib_device *ibdev)
{
	struct sdr_device *dev = to_sdr_device(ibdev);
	struct net_device *netdev = dev->endpoint.netdev;
	const int err = sdr_secrets_attach(&dev->endpoint);
	bool present;

	if (err)
		return err;
	rtnl_lock();
	present = netdev->reg_state == NETREG_REGISTERED &&
		  net_eq(dev_net(netdev), dev->endpoint.net);
	rtnl_unlock();
	/* An error would not do: after a change of namespace, the core only logs it. */
	if (!present)
		ib_unregister_device_queued(ibdev);
	return 0;
}

/* Not ib_device_set_netdev(): the core gives an interface's port events to just one of the devices
 * that have called that, and a RoCE card on the same interface needs them.
 */
static struct net_device *sdr_get_netdev(struct ib_device *ibdev, u32 port)
{
	struct net_device *netdev = to_sdr_device(ibdev)->gid_netdev;

	dev_hold(netdev);
	return netdev;
}

/* The core offers the addresses of a container's macvlan to the device of the interface beneath.
 * That cannot reach them, yet rdma_cm would prefer it to the container's own. GID 0 is made from
 * the MAC address, and programs expect to find it.
 */
static int sdr_add_gid(const struct ib_gid_attr *attr, void **context)
{
	bool ours;

	rcu_read_lock();
	ours = net_eq(dev_net(rcu_dereference(attr->ndev)),
		      to_sdr_device(attr->device)->endpoint.net);
	rcu_read_unlock();
	return ours || !attr->index ? 0 : -EXDEV;
}

static int sdr_del_gid(const struct ib_gid_attr *attr, void **context)
{
	return 0;
}

/* Prometheus' node exporter reports no device at all unless each has these two files. */
static ssize_t sdr_model_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", KBUILD_MODNAME);
}

static struct device_attribute sdr_board_id = __ATTR(board_id, 0444, sdr_model_show, NULL);
static struct device_attribute sdr_hca_type = __ATTR(hca_type, 0444, sdr_model_show, NULL);
static struct attribute *sdr_device_attrs[] = { &sdr_board_id.attr, &sdr_hca_type.attr, NULL };
static const struct attribute_group sdr_device_group = { .attrs = sdr_device_attrs };

static const struct ib_device_ops sdr_device_ops = {
	.owner = THIS_MODULE,
	.driver_id = (enum rdma_driver_id)SDR_DRIVER_ID,
	.uverbs_abi_ver = SDR_ABI_VERSION,
	.device_group = &sdr_device_group,
	.enable_driver = sdr_enable_driver,
	.dealloc_driver = sdr_dealloc_driver,
	.get_netdev = sdr_get_netdev,
	.add_gid = sdr_add_gid,
	.del_gid = sdr_del_gid,
};

/* Bridges, bonds and VLANs share a MAC address with their ports, and consumers tell devices apart
 * by GUID. So the device's own number takes the place of EUI-64's filler.
 */
static __be64 sdr_make_guid(const struct net_device *netdev, u16 id)
{
	u8 mac[ETH_ALEN];
	union {
		u8 bytes[8];
		__be64 guid;
	} eui;

	if (netdev->addr_len == ETH_ALEN && is_valid_ether_addr(netdev->dev_addr))
		ether_addr_copy(mac, netdev->dev_addr);
	else
		eth_random_addr(mac);
	addrconf_addr_eui48(eui.bytes, mac);
	eui.bytes[3] = id >> 8;
	eui.bytes[4] = id;
	return eui.guid;
}

static int sdr_device_init(struct sdr_device *dev, struct net_device *netdev,
			   struct net_device *gid_netdev)
{
	static const int quotas[SDR_NR_QUOTAS] = {
		[SDR_QUOTA_PD] = SDR_MAX_PD,	[SDR_QUOTA_MR] = SDR_MAX_MR,
		[SDR_QUOTA_MW] = SDR_MAX_MW,	[SDR_QUOTA_CQ] = SDR_MAX_CQ,
		[SDR_QUOTA_QP] = SDR_MAX_QP,	[SDR_QUOTA_SRQ] = SDR_MAX_SRQ,
		[SDR_QUOTA_AH] = SDR_MAX_AH,
	};
	struct ib_device *ibdev = &dev->ibdev;
	struct device *parent;
	int i, err;

	for (i = 0; i < SDR_NR_QUOTAS; i++)
		atomic_set(&dev->quotas[i], quotas[i]);
	xa_init_flags(&dev->qps, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	xa_init_flags(&dev->ahs, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
	/* xa_init_flags() gives both tables one class, but only this lock is taken in a softirq. */
	lockdep_set_class(&dev->ahs.xa_lock, &sdr_ahs_lock_class);
	mutex_init(&dev->mcast_mutex);

	/* The two numbers left out are the fillers of other drivers' GUIDs. */
	dev->id = ida_alloc_max(&sdr_device_ids, U16_MAX - 2, GFP_KERNEL);
	if (dev->id < 0)
		return dev->id;
	err = sdr_key_table_init(&dev->keys);
	if (err)
		goto err_id;
	rtnl_lock();
	parent = sdr_parent_get(netdev);
	rtnl_unlock();
	err = PTR_ERR_OR_ZERO(parent);
	if (err)
		goto err_keys;
	ibdev->dev.parent = parent;
	err = sdr_endpoint_init(&dev->endpoint, ibdev, netdev, &sdr_rdma_ops);
	if (err)
		goto err_parent;

	/* In exclusive mode, a device would otherwise be seen in the initial namespace alone. */
	if (!rdma_dev_access_netns(ibdev, dev->endpoint.net))
		write_pnet(&ibdev->coredev.rdma_net, dev->endpoint.net);
	dev->gid_netdev = gid_netdev;
	netdev_hold(gid_netdev, &dev->gid_netdev_tracker, GFP_KERNEL);
	ib_mark_name_assigned_by_user(ibdev);
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->node_guid = sdr_make_guid(netdev, dev->id);
	strscpy(ibdev->node_desc, KBUILD_MODNAME, sizeof(ibdev->node_desc));
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = num_possible_cpus();
	ib_set_device_ops(ibdev, &sdr_device_ops);
	sdr_set_verbs_ops(ibdev);

	rtnl_lock();
	dev->port_state = sdr_port_state(dev);
	list_add_tail(&dev->node, &sdr_devices);
	rtnl_unlock();
	return 0;

err_parent:
	ibdev->dev.parent = NULL;
	sdr_parent_put(parent);
err_keys:
	sdr_key_table_fini(&dev->keys);
err_id:
	ida_free(&sdr_device_ids, dev->id);
	return err;
}

static struct sdr_device *sdr_device_of_netdev(const struct net_device *netdev)
{
	struct sdr_device *dev;

	ASSERT_RTNL();
	list_for_each_entry(dev, &sdr_devices, node)
		if (dev->endpoint.netdev == netdev && net_eq(dev_net(netdev), dev->endpoint.net))
			return dev;
	return NULL;
}

/* @netdev carries the packets, and the RDMA core takes the GIDs from @lower and all above it. */
static int sdr_device_add(const char *name, struct net_device *netdev, struct net_device *lower)
{
	struct sdr_device *dev;
	int err;

	rtnl_lock();
	dev = sdr_device_of_netdev(netdev);
	rtnl_unlock();
	if (dev)
		return -EEXIST;

	dev = ib_alloc_device(sdr_device, ibdev);
	if (!dev)
		return -ENOMEM;
	err = sdr_device_init(dev, netdev, lower) ?: ib_register_device(&dev->ibdev, name, NULL);
	if (err)
		ib_dealloc_device(&dev->ibdev);
	/* The core's word for a name that is taken reads "Too many open files in system". */
	return err == -ENFILE ? -ENOTUNIQ : err;
}

/* The RDMA core gives a VLAN's GIDs only to a device of the interface beneath it. So that is where
 * the device goes, to serve all its VLANs; unless the VLAN is in another namespace.
 */
static int sdr_newlink(const char *name, struct net_device *netdev)
{
	struct net_device *lower = netdev;
	int err;

	if (netdev->type != ARPHRD_ETHER && netdev->type != ARPHRD_LOOPBACK &&
	    netdev->type != ARPHRD_NONE)
		return -EOPNOTSUPP;

	rtnl_lock();
	if (is_vlan_dev(netdev) && netdev->reg_state == NETREG_REGISTERED)
		lower = vlan_dev_real_dev(netdev);
	if (net_eq(dev_net(lower), dev_net(netdev)))
		netdev = lower;
	dev_hold(lower);
	rtnl_unlock();

	mutex_lock(&sdr_newlink_mutex);
	err = sdr_device_add(name, netdev, lower);
	mutex_unlock(&sdr_newlink_mutex);
	dev_put(lower);
	return err;
}

static struct rdma_link_ops sdr_link_ops = {
	.type = "sdr",
	.newlink = sdr_newlink,
};

static void sdr_announce_port(struct sdr_device *dev)
{
	enum ib_port_state state = sdr_port_state(dev);
	struct ib_event event = {
		.device = &dev->ibdev,
		.element.port_num = 1,
		.event = state == IB_PORT_ACTIVE ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	};

	if (state != dev->port_state)
		ib_dispatch_event(&event);
}

static int sdr_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct sdr_device *dev = sdr_device_of_netdev(netdev_notifier_info_to_dev(info));

	if (!dev)
		return NOTIFY_DONE;
	if (ib_device_try_get(&dev->ibdev)) {
		/* An interface that moves to another namespace is unregistered too. */
		if (event == NETDEV_UNREGISTER)
			ib_unregister_device_queued(&dev->ibdev);
		else if (event == NETDEV_UP || event == NETDEV_DOWN || event == NETDEV_CHANGE)
			sdr_announce_port(dev);
		ib_device_put(&dev->ibdev);
	}
	if (event == NETDEV_UP || event == NETDEV_DOWN || event == NETDEV_CHANGE)
		dev->port_state = sdr_port_state(dev);
	else if (event == NETDEV_CHANGENAME)
		sdr_parent_follow_rename(dev->ibdev.dev.parent, dev->endpoint.netdev);
	return NOTIFY_OK;
}

static struct notifier_block sdr_netdev_notifier = {
	.notifier_call = sdr_netdev_event,
};

static int sdr_client_add(struct ib_device *ibdev)
{
	struct sdr_device *dev;
	int err;

	if (ibdev->ops.driver_id != sdr_device_ops.driver_id)
		return -EOPNOTSUPP;
	dev = to_sdr_device(ibdev);
	err = xa_insert(&sdr_registered, ibdev->index, dev, GFP_KERNEL);
	if (!err)
		dev->cm_echo = sdr_cm_echo_start(&dev->endpoint);
	return err;
}

static void sdr_client_remove(struct ib_device *ibdev, void *data)
{
	sdr_cm_echo_stop(to_sdr_device(ibdev)->cm_echo);
	xa_erase(&sdr_registered, ibdev->index);
	sdr_device_fail_user_qps(to_sdr_device(ibdev));
}

/* Clients are removed latest first, so this one hears of a removal before uverbs destroys the
 * objects of processes. A driver has no other way to.
 */
static struct ib_client sdr_client = {
	.name = KBUILD_MODNAME,
	.add = sdr_client_add,
	.remove = sdr_client_remove,
};

struct sdr_device *sdr_device_get_next(u32 index)
{
	struct sdr_device *dev;
	unsigned long i;

	xa_lock(&sdr_registered);
	xa_for_each_start(&sdr_registered, i, dev, index)
		if (ib_device_try_get(&dev->ibdev))
			break;
	xa_unlock(&sdr_registered);
	return dev;
}

int sdr_verbs_init(void)
{
	int err;

	/* Storage consumers post while they write pages back. */
	sdr_doorbell_wq = alloc_workqueue("sdr_doorbell",
					  WQ_PERCPU | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	if (!sdr_doorbell_wq)
		return -ENOMEM;
	err = sdr_ud_init();
	if (err)
		goto err_workqueue;
	err = ib_register_client(&sdr_client);
	if (err)
		goto err_ud;
	err = register_netdevice_notifier(&sdr_netdev_notifier);
	if (err)
		goto err_client;
	rdma_link_register(&sdr_link_ops);
	return 0;

err_client:
	ib_unregister_client(&sdr_client);
err_ud:
	sdr_ud_exit();
err_workqueue:
	destroy_workqueue(sdr_doorbell_wq);
	return err;
}

void sdr_verbs_exit(void)
{
	rdma_link_unregister(&sdr_link_ops);
	ib_unregister_driver(sdr_device_ops.driver_id);
	unregister_netdevice_notifier(&sdr_netdev_notifier);
	ib_unregister_client(&sdr_client);
	sdr_ud_exit();
	destroy_workqueue(sdr_doorbell_wq);
	sdr_parents_exit();
	ida_destroy(&sdr_device_ids);
}

MODULE_ALIAS_RDMA_LINK("sdr");
