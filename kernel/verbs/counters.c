// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <rdma/ib_sysfs.h>

#include "verbs/counters.h"
#include "verbs/device.h"

#define SDR_EVENT_DESC(id, text) { .name = #text },
#define SDR_DROP_DESC(id, text) { .name = "drop_" #text },

static const struct rdma_stat_desc descriptions[SDR_NR_COUNTERS] = {
	SDR_EVENTS(SDR_EVENT_DESC)
	SDR_DROPS(SDR_DROP_DESC)
};

const char *sdr_counter_name(enum sdr_counter counter)
{
	return descriptions[counter].name;
}

u64 sdr_counter_read(struct sdr_endpoint *ep, enum sdr_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(ep->host.counters, cpu)[counter]);
	/* InfiniBand defines these two in 32-bit words, and monitoring tools multiply them. */
	if (counter == SDR_CNT_XMIT_BYTES || counter == SDR_CNT_RCV_BYTES)
		return sum / sizeof(u32);
	return sum;
}

static ssize_t show_counter(struct ib_device *ibdev, u32 port, struct ib_port_attribute *attr,
			    char *buf);

#define SDR_COUNTER_FILE(text) { .attr = { .name = text, .mode = 0444 }, .show = show_counter },
#define SDR_EVENT_FILE(id, text) SDR_COUNTER_FILE(#text)
#define SDR_DROP_FILE(id, text) SDR_COUNTER_FILE("drop_" #text)

static struct ib_port_attribute files[SDR_NR_COUNTERS] = {
	SDR_EVENTS(SDR_EVENT_FILE)
	SDR_DROPS(SDR_DROP_FILE)
};

static ssize_t show_counter(struct ib_device *ibdev, u32 port, struct ib_port_attribute *attr,
			    char *buf)
{
	return sysfs_emit(buf, "%llu\n",
			  sdr_counter_read(&to_sdr_device(ibdev)->endpoint, attr - files));
}

#define SDR_EVENT_ATTR(id, text) &files[SDR_CNT_##id].attr,
#define SDR_DROP_ATTR(id, text) &files[SDR_CNT_FIRST_DROP + SDR_DROP_##id - 1].attr,

static struct attribute *attributes[] = {
	SDR_EVENTS(SDR_EVENT_ATTR)
	SDR_DROPS(SDR_DROP_ATTR)
	NULL
};

static const struct attribute_group counters_group = {
	.name = "counters",
	.attrs = attributes,
};

const struct attribute_group *sdr_port_groups[] = { &counters_group, NULL };

struct rdma_hw_stats *sdr_alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	/* Reading is cheap, so values are never served from the core's cache. */
	return rdma_alloc_hw_stats_struct(descriptions, SDR_NR_COUNTERS, 0);
}

int sdr_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index)
{
	int i;

	for (i = 0; i < SDR_NR_COUNTERS; i++)
		stats->value[i] = sdr_counter_read(&to_sdr_device(ibdev)->endpoint, i);
	return SDR_NR_COUNTERS;
}
