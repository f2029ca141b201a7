// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A DMA engine for tests, which is as awkward as dmaengine allows.
 *
 * Like idxd, it sleeps in its prep functions when it is out of descriptors, finishes them in any
 * order, tells of that only through callbacks, and by default cannot be terminated. It also
 * finishes late, and can fail, stall and be removed. It needs a machine without an IOMMU.
 */
#include <linux/dma-direct.h>
#include <linux/dmaengine.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/random.h>
#include <linux/semaphore.h>
#include <linux/slab.h>

#define NR_CHANNELS 2
#define NR_DESCRIPTORS 64
#define MAX_SOURCES 16
#define FULL_WAIT_JIFFIES (HZ / 4)

static unsigned int fail_one_in;
module_param(fail_one_in, uint, 0644);
MODULE_PARM_DESC(fail_one_in, "Refuse, or spoil the target of, one in so many descriptors");

static bool stalled;
module_param(stalled, bool, 0644);
MODULE_PARM_DESC(stalled, "Finish nothing");

static bool terminable;
module_param(terminable, bool, 0444);
MODULE_PARM_DESC(terminable, "Let a client terminate its descriptors");

static atomic_t in_flight;

static int get_in_flight(char *buf, const struct kernel_param *param)
{
	return sysfs_emit(buf, "%d\n", atomic_read(&in_flight));
}

module_param_call(in_flight, NULL, get_in_flight, NULL, 0444);
MODULE_PARM_DESC(in_flight, "Descriptors that were submitted and have not ended");

struct test_descriptor {
	struct dma_async_tx_descriptor tx;
	struct list_head link;
	dma_addr_t to;
	dma_addr_t from[MAX_SOURCES];
	unsigned int count;
	size_t len;
};

struct test_channel {
	struct dma_chan chan;
	struct semaphore free;
	spinlock_t lock;		/* The two lists and the flag. */
	struct list_head submitted;
	struct list_head issued;
	bool removed;
	struct delayed_work work;
};

struct test_engine {
	struct dma_device device;
	struct test_channel channels[NR_CHANNELS];
};

static struct platform_device *test_device;

static struct test_channel *to_channel(struct dma_chan *chan)
{
	return container_of(chan, struct test_channel, chan);
}

static bool should_fail_now(void)
{
	const unsigned int odds = READ_ONCE(fail_one_in);

	return odds && get_random_u32() % odds == 0;
}

static void free_descriptor(struct test_descriptor *desc)
{
	up(&to_channel(desc->tx.chan)->free);
	kfree(desc);
}

static dma_cookie_t submit(struct dma_async_tx_descriptor *tx)
{
	struct test_descriptor *desc = container_of(tx, struct test_descriptor, tx);
	struct test_channel *channel = to_channel(tx->chan);
	bool taken;

	spin_lock_bh(&channel->lock);
	taken = !channel->removed && !should_fail_now();
	if (taken) {
		list_add_tail(&desc->link, &channel->submitted);
		atomic_inc(&in_flight);
	}
	spin_unlock_bh(&channel->lock);
	if (!taken)
		free_descriptor(desc);
	return taken ? DMA_MIN_COOKIE : -EIO;
}

static struct dma_async_tx_descriptor *prep_xor(struct dma_chan *chan, dma_addr_t to,
						dma_addr_t *from, unsigned int count, size_t len,
						unsigned long flags)
{
	struct test_channel *channel = to_channel(chan);
	struct test_descriptor *desc;

	might_sleep();
	if (WARN_ON(count > MAX_SOURCES) || should_fail_now())
		return NULL;
	while (down_timeout(&channel->free, FULL_WAIT_JIFFIES))
		if (terminable)
			return NULL;
	desc = kzalloc(sizeof(*desc), GFP_KERNEL);
	if (!desc) {
		up(&channel->free);
		return NULL;
	}
	dma_async_tx_descriptor_init(&desc->tx, chan);
	desc->tx.flags = flags;
	desc->tx.tx_submit = submit;
	desc->to = to;
	memcpy(desc->from, from, count * sizeof(*from));
	desc->count = count;
	desc->len = len;
	return &desc->tx;
}

static struct dma_async_tx_descriptor *prep_memcpy(struct dma_chan *chan, dma_addr_t to,
						   dma_addr_t from, size_t len, unsigned long flags)
{
	return prep_xor(chan, to, &from, 1, len, flags);
}

static void issue_pending(struct dma_chan *chan)
{
	struct test_channel *channel = to_channel(chan);

	spin_lock_bh(&channel->lock);
	list_splice_tail_init(&channel->submitted, &channel->issued);
	if (!list_empty(&channel->issued))
		schedule_delayed_work(&channel->work, get_random_u8() % 2);
	spin_unlock_bh(&channel->lock);
}

static u8 *bytes_at(const struct test_descriptor *desc, dma_addr_t addr)
{
	return phys_to_virt(dma_to_phys(desc->tx.chan->device->dev, addr));
}

static enum dmaengine_tx_result carry_out(const struct test_descriptor *desc)
{
	u8 *to = bytes_at(desc, desc->to);
	unsigned int i;
	size_t at;

	if (should_fail_now()) {
		memset(to, 0xa5, desc->len / 2);
		return DMA_TRANS_WRITE_FAILED;
	}
	memcpy(to, bytes_at(desc, desc->from[0]), desc->len);
	for (i = 1; i < desc->count; i++) {
		const u8 *from = bytes_at(desc, desc->from[i]);

		for (at = 0; at < desc->len; at++)
			to[at] ^= from[at];
	}
	return DMA_TRANS_NOERROR;
}

static void end(struct test_descriptor *desc, enum dmaengine_tx_result status, bool tell)
{
	const struct dmaengine_result result = { .result = status };

	list_del(&desc->link);
	atomic_dec(&in_flight);
	if (tell && desc->tx.flags & DMA_PREP_INTERRUPT && desc->tx.callback_result)
		desc->tx.callback_result(desc->tx.callback_param, &result);
	free_descriptor(desc);
}

/* Finishes about three quarters of what was issued, newest first. */
static void work_off(struct work_struct *work)
{
	struct test_channel *channel = container_of(work, struct test_channel, work.work);
	struct test_descriptor *desc, *next;
	LIST_HEAD(due);

	spin_lock_bh(&channel->lock);
	list_for_each_entry_safe(desc, next, &channel->issued, link)
		if (!READ_ONCE(stalled) && get_random_u8() % 4)
			list_move(&desc->link, &due);
	if (!list_empty(&channel->issued))
		schedule_delayed_work(&channel->work, 1);
	spin_unlock_bh(&channel->lock);

	list_for_each_entry_safe(desc, next, &due, link)
		end(desc, carry_out(desc), true);
}

static void abort_all(struct test_channel *channel, bool tell)
{
	struct test_descriptor *desc, *next;
	LIST_HEAD(aborted);

	spin_lock_bh(&channel->lock);
	list_splice_init(&channel->submitted, &aborted);
	list_splice_init(&channel->issued, &aborted);
	spin_unlock_bh(&channel->lock);
	list_for_each_entry_safe(desc, next, &aborted, link)
		end(desc, DMA_TRANS_ABORTED, tell);
}

static int terminate_all(struct dma_chan *chan)
{
	abort_all(to_channel(chan), false);
	return 0;
}

static void synchronize(struct dma_chan *chan)
{
	cancel_delayed_work_sync(&to_channel(chan)->work);
}

static void free_resources(struct dma_chan *chan)
{
	WARN(!list_empty(&to_channel(chan)->issued), "a busy channel was released");
}

static enum dma_status tx_status(struct dma_chan *chan, dma_cookie_t cookie,
				 struct dma_tx_state *state)
{
	return DMA_OUT_OF_ORDER;
}

static void release(struct dma_device *device)
{
	kfree(container_of(device, struct test_engine, device));
}

static void test_remove(void *data)
{
	struct test_engine *engine = data;
	struct test_channel *channel;

	for (channel = engine->channels; channel < engine->channels + NR_CHANNELS; channel++) {
		spin_lock_bh(&channel->lock);
		channel->removed = true;
		spin_unlock_bh(&channel->lock);
		abort_all(channel, true);
		synchronize(&channel->chan);
	}
	dma_async_device_unregister(&engine->device);
}

static int test_probe(struct platform_device *pdev)
{
	struct test_engine *engine = kzalloc(sizeof(*engine), GFP_KERNEL);
	struct test_channel *channel;
	struct dma_device *device;
	int err;

	if (!engine)
		return -ENOMEM;
	device = &engine->device;
	*device = (struct dma_device){
		.dev = &pdev->dev,
		.max_xor = MAX_SOURCES,
		.device_prep_dma_memcpy = prep_memcpy,
		.device_prep_dma_xor = prep_xor,
		.device_issue_pending = issue_pending,
		.device_tx_status = tx_status,
		.device_terminate_all = terminable ? terminate_all : NULL,
		.device_synchronize = synchronize,
		.device_free_chan_resources = free_resources,
		.device_release = release,
	};
	dma_cap_set(DMA_MEMCPY, device->cap_mask);
	dma_cap_set(DMA_XOR, device->cap_mask);
	dma_cap_set(DMA_PRIVATE, device->cap_mask);
	dma_cap_set(DMA_COMPLETION_NO_ORDER, device->cap_mask);
	INIT_LIST_HEAD(&device->channels);
	for (channel = engine->channels; channel < engine->channels + NR_CHANNELS; channel++) {
		channel->chan.device = device;
		sema_init(&channel->free, NR_DESCRIPTORS);
		spin_lock_init(&channel->lock);
		INIT_LIST_HEAD(&channel->submitted);
		INIT_LIST_HEAD(&channel->issued);
		INIT_DELAYED_WORK(&channel->work, work_off);
		list_add_tail(&channel->chan.device_node, &device->channels);
	}
	err = dma_async_device_register(device);
	if (err) {
		kfree(engine);
		return err;
	}
	return devm_add_action_or_reset(&pdev->dev, test_remove, engine);
}

static struct platform_driver test_driver = { .probe = test_probe, .driver.name = KBUILD_MODNAME };

static int __init test_init(void)
{
	const struct platform_device_info info = {
		.name = KBUILD_MODNAME,
		.id = PLATFORM_DEVID_NONE,
		.dma_mask = U64_MAX,
	};
	int err = platform_driver_register(&test_driver);

	if (err)
		return err;
	test_device = platform_device_register_full(&info);
	if (IS_ERR(test_device))
		platform_driver_unregister(&test_driver);
	return PTR_ERR_OR_ZERO(test_device);
}

static void __exit test_exit(void)
{
	platform_device_unregister(test_device);
	platform_driver_unregister(&test_driver);
}

module_init(test_init);
module_exit(test_exit);

MODULE_DESCRIPTION("A late, disorderly and faulty DMA engine, for the tests of sdr_rdma");
MODULE_LICENSE("Dual BSD/GPL");
