// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each parameter checks its value in full before it changes a setting. The module's parameter lock
 * is held across every set and get.
 */
#include <linux/ctype.h>
#include <linux/inet.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/string_helpers.h>

#include "control/params.h"
#include "net/address.h"
#include "net/peer_map.h"
#include "net/settings.h"
#include "offload/engine.h"
#include "rdma/driver.h"
#include "transport/info.h"
#include "verbs/device.h"
#include "verbs/mr.h"

#define SDR_PPM 1000000
#define SDR_MAX_DSCP 63
#define SDR_MAX_RATE_MBPS 1600000
#define SDR_DAY_S 86400

enum sdr_unit {
	SDR_UNIT_NONE,
	SDR_UNIT_PERCENT,	/* An integer, with an optional per cent sign. */
	SDR_UNIT_PPM,		/* Written as a decimal fraction or in per cent. */
};

struct sdr_number {
	u32 *value;
	u32 min;
	u32 max;
	enum sdr_unit unit;
	const char *zero;	/* The word that stands for 0, if there is one. */
	bool (*allowed)(u32 value);
};

static struct sdr_config *const core = &sdr_settings.core;

static const char *const mode_names[] = { "auto", "manual" };
static const char *const controller_names[] = {
	[SDR_CC_AUTO] = "auto",
	[SDR_CC_MODEL] = "model",
	[SDR_CC_DELAY] = "delay",
	[SDR_CC_FIXED] = "fixed",
};

/* Parameters are set and shown before the module's init function runs, so each starts with this. */
static void load_defaults(void)
{
	static bool loaded;

	if (loaded)
		return;
	loaded = true;
	sdr_config_defaults(core, (u64)totalram_pages() << PAGE_SHIFT);
	sdr_settings.udp_port = SDR_DEFAULT_UDP_PORT;
	/* AF11, CS2 and AF21: a network that honours them drops no ACK before data. */
	sdr_settings.dscp_data = 10;
	sdr_settings.dscp_trimmed = 16;
	sdr_settings.dscp_control = 18;
}

void sdr_params_init(void)
{
	kernel_param_lock(THIS_MODULE);
	load_defaults();
	kernel_param_unlock(THIS_MODULE);
}

/* Reads "0.05" or "5%". Digits beyond a millionth are refused, not rounded. */
static int parse_ppm(const char *text, u32 *ppm)
{
	u32 scale = strchr(text, '%') ? SDR_PPM / 100 : SDR_PPM;
	bool digits = false;
	u64 value = 0;

	for (; isdigit(*text); text++) {
		value = value * 10 + (*text - '0') * scale;
		if (value > SDR_PPM)
			return -ERANGE;
		digits = true;
	}
	if (*text == '.') {
		for (text++; isdigit(*text); text++) {
			scale /= 10;
			if (!scale && *text != '0')
				return -ERANGE;
			value += (*text - '0') * scale;
			digits = true;
		}
	}
	if (!digits || !(sysfs_streq(text, "") || sysfs_streq(text, "%")))
		return -EINVAL;
	*ppm = value;
	return 0;
}

static int parse_percent(const char *text, u32 *percent)
{
	size_t len = strcspn(text, "%");
	char digits[12];

	if (!text[len])
		return kstrtou32(text, 10, percent);
	if (len >= sizeof(digits) || !sysfs_streq(text + len, "%"))
		return -EINVAL;
	strscpy(digits, text, len + 1);
	return kstrtou32(digits, 10, percent);
}

static int parse_number(const struct sdr_number *number, const char *text, u32 *value)
{
	int err;

	if (number->zero && sysfs_streq(text, number->zero)) {
		*value = 0;
		return 0;
	}
	if (number->unit == SDR_UNIT_PPM)
		err = parse_ppm(text, value);
	else if (number->unit == SDR_UNIT_PERCENT)
		err = parse_percent(text, value);
	else
		err = kstrtou32(text, 10, value);
	if (err)
		return err;
	return *value < number->min || *value > number->max ? -ERANGE : 0;
}

static int set_number(const char *text, const struct kernel_param *param)
{
	const struct sdr_number *number = param->arg;
	u32 value;
	int err;

	load_defaults();
	err = parse_number(number, text, &value);
	if (err)
		return err;
	if (number->allowed && !number->allowed(value))
		return -EINVAL;
	WRITE_ONCE(*number->value, value);
	return 0;
}

static int show_ppm(char *buf, u32 ppm)
{
	u32 fraction = ppm % SDR_PPM;
	int digits = 6;

	if (!fraction)
		return sysfs_emit(buf, "%u\n", ppm / SDR_PPM);
	for (; fraction % 10 == 0; fraction /= 10)
		digits--;
	return sysfs_emit(buf, "%u.%0*u\n", ppm / SDR_PPM, digits, fraction);
}

static int get_number(char *buf, const struct kernel_param *param)
{
	const struct sdr_number *number = param->arg;

	load_defaults();
	if (number->zero && !*number->value)
		return sysfs_emit(buf, "%s\n", number->zero);
	if (number->unit == SDR_UNIT_PPM)
		return show_ppm(buf, *number->value);
	return sysfs_emit(buf, "%u\n", *number->value);
}

static const struct kernel_param_ops number_ops = { .set = set_number, .get = get_number };

#define SDR_NUMBER(name, mode, description, ...) \
	static struct sdr_number name##_number = { __VA_ARGS__ }; \
	module_param_cb(name, &number_ops, &name##_number, mode); \
	MODULE_PARM_DESC(name, description)

#define SDR_CUSTOM(name, description) \
	static const struct kernel_param_ops name##_ops = { \
		.set = set_##name, .get = get_##name, \
	}; \
	module_param_cb(name, &name##_ops, NULL, 0644); \
	MODULE_PARM_DESC(name, description)

/* Of the flows of all devices. */
struct sdr_flow_summary {
	enum sdr_code strongest_code;
	bool has_qps;
};

static void add_flows(struct sdr_flow_summary *summary, struct sdr_host *host)
{
	struct sdr_flow_info info = {};
	struct sdr_flow *flow;

	do {
		rcu_read_lock_bh();
		flow = sdr_host_next_flow(host, info.id);
		if (flow)
			sdr_flow_get_info(flow, &info);
		rcu_read_unlock_bh();
		summary->strongest_code = max_t(u32, summary->strongest_code, info.code);
		summary->has_qps |= info.qps > 0;
		cond_resched();
	} while (flow);
}

static struct sdr_flow_summary summarise_flows(void)
{
	struct sdr_flow_summary summary = {};
	struct sdr_device *dev;
	u32 index = 0;

	while ((dev = sdr_device_get_next(index))) {
		index = dev->ibdev.index + 1;
		add_flows(&summary, &dev->endpoint.host);
		ib_device_put(&dev->ibdev);
	}
	return summary;
}

static int set_policy_mode(const char *text, const struct kernel_param *param)
{
	int manual = sysfs_match_string(mode_names, text);

	load_defaults();
	if (manual < 0)
		return manual;
	WRITE_ONCE(core->ec.manual, manual);
	return 0;
}

static int get_policy_mode(char *buf, const struct kernel_param *param)
{
	load_defaults();
	return sysfs_emit(buf, "%s\n", mode_names[core->ec.manual]);
}

static int set_current_policy(const char *text, const struct kernel_param *param)
{
	int code = sysfs_match_string(sdr_code_names, text);

	load_defaults();
	if (code < 0)
		return code;
	if (!core->ec.manual)
		return -EPERM;
	WRITE_ONCE(core->ec.code, code);
	return 0;
}

static int get_current_policy(char *buf, const struct kernel_param *param)
{
	enum sdr_code code;

	load_defaults();
	code = core->ec.manual ? core->ec.code : summarise_flows().strongest_code;
	return sysfs_emit(buf, "%s\n", sdr_code_names[code]);
}

static int set_initial_mode(const char *text, const struct kernel_param *param)
{
	int code = sysfs_match_string(sdr_code_names, text);

	load_defaults();
	if (code < 0 && !sysfs_streq(text, "auto"))
		return code;
	if (code >= 0)
		WRITE_ONCE(core->ec.code, code);
	WRITE_ONCE(core->ec.manual, code >= 0);
	return 0;
}

static int get_initial_mode(char *buf, const struct kernel_param *param)
{
	load_defaults();
	return sysfs_emit(buf, "%s\n", core->ec.manual ? sdr_code_names[core->ec.code] : "auto");
}

/* Returns 0, 1 or an errno. */
static int parse_switch(const char *text)
{
	static const char *const words[] = {
		"0", "1", "n", "y", "N", "Y", "no", "yes", "off", "on", "false", "true",
	};
	/* kstrtobool() looks at one letter, and would take "nonsense" for no. */
	int index = sysfs_match_string(words, text);

	return index < 0 ? index : index % 2;
}

static int set_switch(const char *text, const struct kernel_param *param)
{
	int on = parse_switch(text);
	bool *value = param->arg;

	load_defaults();
	if (on < 0)
		return on;
	WRITE_ONCE(*value, on);
	return 0;
}

static int get_switch(char *buf, const struct kernel_param *param)
{
	load_defaults();
	return param_get_bool(buf, param);
}

static const struct kernel_param_ops switch_ops = { .set = set_switch, .get = get_switch };

#define SDR_SWITCH(name, value, description) \
	module_param_cb(name, &switch_ops, value, 0644); \
	MODULE_PARM_DESC(name, description)

/* A QP that connects during the change sends nothing, since its flow is of the other mode. */
static int set_encryption(const char *text, const struct kernel_param *param)
{
	int on = parse_switch(text);

	load_defaults();
	if (on < 0)
		return on;
	if (on != core->encryption && summarise_flows().has_qps)
		return -EBUSY;
	WRITE_ONCE(core->encryption, on);
	return 0;
}

static int get_encryption(char *buf, const struct kernel_param *param)
{
	load_defaults();
	return sysfs_emit(buf, "%s\n", str_on_off(core->encryption));
}

static int set_congestion_control(const char *text, const struct kernel_param *param)
{
	int choice = sysfs_match_string(controller_names, text);

	load_defaults();
	if (choice < 0 || (choice == SDR_CC_FIXED && !core->max_rate_mbps))
		return -EINVAL;
	WRITE_ONCE(core->cc, choice);
	return 0;
}

static int get_congestion_control(char *buf, const struct kernel_param *param)
{
	load_defaults();
	return sysfs_emit(buf, "%s\n", controller_names[core->cc]);
}

static bool rate_is_allowed(u32 rate_mbps)
{
	return rate_mbps || core->cc != SDR_CC_FIXED;
}

static bool port_is_allowed(u32 port)
{
	return port != ROCE_V2_UDP_DPORT;
}

static int set_cpus(const char *text, const struct kernel_param *param)
{
	cpumask_var_t cpus;
	int err;

	if (sysfs_streq(text, "any")) {
		WRITE_ONCE(sdr_settings.pinned, false);
		return 0;
	}
	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	err = cpulist_parse(text, cpus);
	if (!err && !cpumask_intersects(cpus, cpu_online_mask))
		err = -EINVAL;
	if (!err) {
		cpumask_copy(&sdr_settings.cpus, cpus);
		WRITE_ONCE(sdr_settings.pinned, true);
	}
	free_cpumask_var(cpus);
	return err;
}

static int get_cpus(char *buf, const struct kernel_param *param)
{
	if (!sdr_settings.pinned)
		return sysfs_emit(buf, "any\n");
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(&sdr_settings.cpus));
}

static int set_dma_drivers(const char *text, const struct kernel_param *param)
{
	char drivers[sizeof(sdr_offload_settings.drivers)];
	size_t len = 0;

	while (isalnum(text[len]) || (text[len] && strchr("_-.,", text[len])))
		len++;
	if (!len || len >= sizeof(drivers) || !sysfs_streq(text + len, ""))
		return -EINVAL;
	strscpy(drivers, text, len + 1);
	sdr_engines_set_drivers(strcmp(drivers, "none") ? drivers : "");
	return 0;
}

static int get_dma_drivers(char *buf, const struct kernel_param *param)
{
	const char *drivers = sdr_offload_settings.drivers;

	return sysfs_emit(buf, "%s\n", *drivers ? drivers : "none");
}

static bool parse_unicast(char *text, struct in6_addr *addr)
{
	const char *end;
	__be32 v4;

	text = strim(text);
	if (in4_pton(text, -1, (u8 *)&v4, -1, &end) && !*end)
		ipv6_addr_set_v4mapped(v4, addr);
	else if (!in6_pton(text, -1, addr->s6_addr, -1, &end) || *end)
		return false;
	return !sdr_in6_is_multicast(addr) && !ipv6_addr_any(addr) &&
	       !(ipv6_addr_v4mapped(addr) && !sdr_in6_to_v4(addr));
}

static int add_mapped_peer(struct sdr_peer_map *map, char *pair)
{
	char *gid = strsep(&pair, "=");
	struct sdr_mapped_peer peer;
	u32 i;

	if (!pair || !parse_unicast(gid, &peer.gid) || !parse_unicast(pair, &peer.address) ||
	    ipv6_addr_v4mapped(&peer.gid) != ipv6_addr_v4mapped(&peer.address))
		return -EINVAL;
	for (i = 0; i < map->count; i++) {
		if (ipv6_addr_equal(&map->peers[i].gid, &peer.gid) ||
		    ipv6_addr_equal(&map->peers[i].address, &peer.address))
			return -EINVAL;
	}
	if (map->count == SDR_MAX_MAPPED_PEERS)
		return -E2BIG;
	map->peers[map->count++] = peer;
	return 0;
}

static int set_peer_map(const char *text, const struct kernel_param *param)
{
	struct sdr_peer_map *map;
	char *copy, *rest;
	int err = 0;

	if (sysfs_streq(text, "none")) {
		sdr_peer_map_replace(NULL);
		return 0;
	}
	map = kzalloc(sizeof(*map), GFP_KERNEL);
	copy = kstrdup(text, GFP_KERNEL);
	if (!map || !copy)
		err = -ENOMEM;
	for (rest = copy; rest && !err;)
		err = add_mapped_peer(map, strsep(&rest, ","));
	kfree(copy);
	if (err)
		kfree(map);
	else
		sdr_peer_map_replace(map);
	return err;
}

static int show_address(char *buf, int at, const struct in6_addr *addr, char end)
{
	if (ipv6_addr_v4mapped(addr))
		return sysfs_emit_at(buf, at, "%pI4%c", &addr->s6_addr32[3], end);
	return sysfs_emit_at(buf, at, "%pI6c%c", addr, end);
}

static int get_peer_map(char *buf, const struct kernel_param *param)
{
	const struct sdr_peer_map *map = sdr_peer_map_current();
	int len = 0;
	u32 i;

	static_assert(SDR_MAX_MAPPED_PEERS * 2 * INET6_ADDRSTRLEN < SZ_4K);
	if (!map)
		return sysfs_emit(buf, "none\n");
	for (i = 0; i < map->count; i++) {
		len += show_address(buf, len, &map->peers[i].gid, '=');
		len += show_address(buf, len, &map->peers[i].address,
				    i + 1 < map->count ? ',' : '\n');
	}
	return len;
}

/* Also runs when a later parameter keeps the module from loading. */
static void free_peer_map(void *unused)
{
	sdr_peer_map_replace(NULL);
}

static const struct kernel_param_ops peer_map_ops = {
	.set = set_peer_map,
	.get = get_peer_map,
	.free = free_peer_map,
};

SDR_CUSTOM(policy_mode, "Who chooses the erasure code: auto (default) or manual");
SDR_CUSTOM(current_policy, "The strongest code in use; in manual mode, sets none, xor or mds");
SDR_CUSTOM(initial_mode, "auto (default), or none, xor or mds to lock that code");
SDR_NUMBER(switch_threshold, 0644, "Loss rate from which auto never uses XOR (default 0.05)",
	   .value = &sdr_settings.core.ec.switch_threshold_ppm, .max = SDR_PPM,
	   .unit = SDR_UNIT_PPM);
SDR_NUMBER(target, 0644, "Chance that a round trip needs no resend, or off (default 0.9995)",
	   .value = &sdr_settings.core.ec.target_ppm, .min = SDR_PPM / 2, .max = SDR_PPM - 1,
	   .unit = SDR_UNIT_PPM, .zero = "off");
SDR_NUMBER(max_retry, 0644, "Coded resends of a packet before plain ones (default 3)",
	   .value = &sdr_settings.core.ec.max_retry, .max = U8_MAX);
SDR_NUMBER(ec_k, 0644, "Data packets of a group in manual mode (default 0: automatic)",
	   .value = &sdr_settings.core.ec.k, .max = SDR_EC_MAX_K);
SDR_NUMBER(ec_m, 0644, "Parity packets of a group in manual mode (default 0: automatic)",
	   .value = &sdr_settings.core.ec.m, .max = SDR_EC_MAX_M);
SDR_NUMBER(max_overhead, 0644, "Most parity, in per cent of data (default 400)",
	   .value = &sdr_settings.core.ec.max_overhead_pct, .min = 1, .max = 100 * SDR_EC_MAX_M,
	   .unit = SDR_UNIT_PERCENT);

SDR_SWITCH(batching_enable, &sdr_settings.core.ec.batching,
	   "Pack and code small messages together (default Y)");
SDR_NUMBER(min_pkt_size, 0644, "Bytes to which queued small messages are packed (default 2048)",
	   .value = &sdr_settings.core.ec.min_pkt_bytes, .max = SDR_MAX_PACKET);
SDR_NUMBER(max_latency, 0644, "Microseconds that a group waits for more data, or auto (default)",
	   .value = &sdr_settings.core.ec.max_latency_us, .min = 1, .max = USEC_PER_SEC,
	   .zero = "auto");

SDR_CUSTOM(congestion_control, "auto (default), model, delay, or fixed once max_rate is set");
SDR_NUMBER(max_rate, 0644, "Most Mb/s of each flow (default 0: no cap)",
	   .value = &sdr_settings.core.max_rate_mbps, .max = SDR_MAX_RATE_MBPS,
	   .allowed = rate_is_allowed);
SDR_NUMBER(initial_rate, 0644, "Mb/s at which a flow to a new peer starts (default 4)",
	   .value = &sdr_settings.core.initial_rate_mbps, .max = SDR_MAX_RATE_MBPS);
SDR_NUMBER(max_random_loss, 0644, "Most loss that is not taken for congestion (default 0.1)",
	   .value = &sdr_settings.core.max_random_loss_ppm, .max = SDR_PPM / 2,
	   .unit = SDR_UNIT_PPM);
SDR_NUMBER(paths, 0644, "UDP source ports of each flow (default 16)",
	   .value = &sdr_settings.core.paths, .min = 1, .max = SDR_MAX_PATHS);
SDR_NUMBER(min_lanes, 0644, "Lanes that each flow keeps open (default 1)",
	   .value = &sdr_settings.core.min_lanes, .min = 1, .max = SDR_MAX_LANES);
SDR_NUMBER(max_lanes, 0644, "Lanes, and so CPUs, that one flow may send with (default 8)",
	   .value = &sdr_settings.core.max_lanes, .min = 1, .max = SDR_MAX_LANES);
SDR_NUMBER(peer_timeout, 0644, "Seconds to wait for a peer that falls silent (default 30)",
	   .value = &sdr_settings.core.peer_timeout_s, .max = SDR_DAY_S);
SDR_NUMBER(flow_budget, 0644, "MiB that one flow may hold (default a twelfth of memory)",
	   .value = &sdr_settings.core.flow_budget_mib, .min = 1, .max = SZ_1M);
SDR_NUMBER(total_budget, 0644, "MiB that all flows may hold (default a quarter of memory)",
	   .value = &sdr_settings.core.total_budget_mib, .min = 1, .max = SZ_1M);

SDR_CUSTOM(encryption, "on (default), or off at both ends; changes only while no QP is connected");
SDR_NUMBER(max_clock_skew, 0644, "Seconds by which a peer's clock may be off (default 120)",
	   .value = &sdr_settings.core.max_clock_skew_s, .min = 1, .max = SDR_DAY_S);

SDR_NUMBER(udp_port, 0444, "UDP port of all hosts (default 4792)",
	   .value = &sdr_settings.udp_port, .min = 1, .max = U16_MAX, .allowed = port_is_allowed);
SDR_NUMBER(dscp_data, 0644, "DSCP of packets that a switch may trim (default 10)",
	   .value = &sdr_settings.dscp_data, .max = SDR_MAX_DSCP);
SDR_NUMBER(dscp_trimmed, 0644, "DSCP of trimmed headers on their way back (default 16)",
	   .value = &sdr_settings.dscp_trimmed, .max = SDR_MAX_DSCP);
SDR_NUMBER(dscp_control, 0644, "DSCP of acknowledgements and other control packets (default 18)",
	   .value = &sdr_settings.dscp_control, .max = SDR_MAX_DSCP);
module_param_cb(peer_map, &peer_map_ops, NULL, 0644);
MODULE_PARM_DESC(peer_map, "GID=ADDRESS,... of peers behind a one-to-one NAT, or none (default)");

SDR_CUSTOM(cpus, "List of CPUs for deferred coding and sending, or any (default)");
SDR_SWITCH(dma, &sdr_offload_settings.enabled, "Use DMA engines for copies and XOR (default Y)");
SDR_CUSTOM(dma_drivers, "Drivers whose DMA engines may be used, or none (default)");
SDR_NUMBER(dma_threshold, 0644, "Least bytes of a packet that go to a DMA engine (default 8192)",
	   .value = &sdr_offload_settings.threshold_bytes, .min = SDR_MIN_OFFLOAD_BYTES,
	   .max = SDR_MAX_PACKET);
SDR_SWITCH(dmabuf, &sdr_dmabuf_allowed, "Allow regions in dma-bufs that the CPU maps (default N)");
