/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-2-Clause) */
/* The generic netlink family of sdr_rdma.
 *
 * The first three commands are dumps that need no privilege. Each covers the devices whose
 * interface is in the caller's network namespace, with one message for each object. A request may
 * carry SDR_A_DEVICE_NAME to choose one device. With SDR_A_ALL_NETNS, a caller in the initial
 * namespace who has CAP_NET_ADMIN gets the devices of every namespace; for others it does nothing.
 * Later versions only add commands, attributes and values, so a reader skips those that it does not
 * know.
 *
 * The commands for keys need CAP_SYS_ADMIN in the initial user namespace. They concern the host's
 * keys, or with SDR_A_DEVICE_NAME those of the device that has that name, now or later.
 */
#ifndef SDR_NETLINK_H
#define SDR_NETLINK_H

#define SDR_GENL_NAME "sdr_rdma"
#define SDR_GENL_VERSION 1

#define SDR_GENL_KEY_BYTES 32
#define SDR_GENL_FINGERPRINT_BYTES 8
#define SDR_GENL_MAX_KEYS 2

enum sdr_genl_command {
	SDR_CMD_UNSPEC,
	SDR_CMD_GET_DEVICE,
	SDR_CMD_GET_FLOW,
	SDR_CMD_GET_QP,
	/* Replies with SDR_A_KEYS. ENOENT if that name has no keys of its own. */
	SDR_CMD_GET_KEYS,
	/* Takes SDR_A_KEYS. With none in it, nothing is sent or taken while encryption is on.
	 * ENOTUNIQ if the two have one key id.
	 */
	SDR_CMD_SET_KEYS,
	/* The named device goes back to the host's keys. */
	SDR_CMD_DEL_KEYS,
	/* Takes SDR_A_LOCAL. Replies with the name of the device, of any driver, that rdma_cm takes
	 * for that address. It needs no privilege.
	 */
	SDR_CMD_GET_CM_DEVICE,
};

/* An address is 16 bytes: IPv6, or IPv4 mapped into it. */
enum sdr_genl_attr {
	SDR_A_UNSPEC,
	SDR_A_PAD,
	SDR_A_DEVICE_NAME,	/* string; in every message */

	/* Devices */
	SDR_A_IFINDEX,		/* u32 */
	SDR_A_IFNAME,		/* string */
	SDR_A_UDP_PORT,		/* u32 */
	SDR_A_WIRE_VERSION,	/* u32 */
	SDR_A_CODEC,		/* string */
	SDR_A_OFFLOADS,		/* u32: enum sdr_genl_offload */
	SDR_A_COUNTER,		/* nest of SDR_A_COUNTER_*; one for each counter */
	SDR_A_COUNTER_NAME,	/* string */
	SDR_A_COUNTER_VALUE,	/* u64, as in sysfs */

	/* Flows. A QP that is bound to a flow has the first four too, and the code. */
	SDR_A_LOCAL,		/* address */
	SDR_A_PEER,		/* address */
	SDR_A_TCLASS,		/* u32 */
	SDR_A_PEER_TCLASS,	/* u32 */
	SDR_A_RTT_NS,		/* u64; also in a path */
	SDR_A_MIN_RTT_NS,	/* u64 */
	SDR_A_JITTER_NS,	/* u64 */
	SDR_A_RATE_BPS,		/* u64: estimate of the bottleneck, in bits a second */
	SDR_A_WINDOW_BYTES,	/* u64 */
	SDR_A_INFLIGHT_BYTES,	/* u64 */
	SDR_A_HELD_BYTES,	/* u64; in a device, of all flows of the host */
	SDR_A_PEER_FREE_BYTES,	/* u64 */
	SDR_A_CONTROLLER,	/* string */
	SDR_A_LOSS_PPM,		/* u32 */
	SDR_A_BURST_X16,	/* u32: mean packets lost in a row, in sixteenths */
	SDR_A_MAX_PACKET,	/* u32: UDP payload */
	SDR_A_QPS,		/* u32 */
	SDR_A_CODE,		/* u32: enum sdr_genl_code */
	SDR_A_CODE_K,		/* u32 */
	SDR_A_CODE_M,		/* u32 */
	SDR_A_LIMIT,		/* u32: enum sdr_genl_limit */
	SDR_A_PATH,		/* nest of SDR_A_PATH_* and SDR_A_RTT_NS; one for each path */
	SDR_A_PATH_PORT,	/* u32: UDP source port */
	SDR_A_PATH_QUEUE_NS,	/* u64: one-way delay above the least seen */
	SDR_A_PATH_SENT,	/* u64: packets */
	SDR_A_PATH_LOST,	/* u64: packets */
	SDR_A_PATH_USABLE,	/* flag */

	/* RC and UC QPs */
	SDR_A_QPN,		/* u32 */
	SDR_A_QP_TYPE,		/* u32: as enum ibv_qp_type */
	SDR_A_QP_STATE,		/* u32: as enum ibv_qp_state */
	SDR_A_PEER_QPN,		/* u32 */
	SDR_A_QP_CODING,	/* u32: enum sdr_genl_coding */

	SDR_A_LANES,		/* u32: those that a flow has open */

	SDR_A_KEYS,		/* 0 to 2 keys in a row; the first is sent with */
	/* Devices */
	SDR_A_FINGERPRINTS,	/* those of its keys, likewise */
	SDR_A_OWN_KEYS,		/* flag: they are not the host's */
	SDR_A_ENCRYPTION,	/* u32: 1 if it is on */
	SDR_A_CIPHER,		/* string: the kernel's driver of AES-GCM */

	SDR_A_ALL_NETNS,	/* flag, in a request */
	SDR_A_NETNS_INODE,	/* u32; in every message about another namespace */
	SDR_A_PORT_STATE,	/* u32: a device's, as enum ibv_port_state */
	SDR_A_QP_BLOCKED,	/* flag: the QP waits for room in its peer's budget */

	/* Flows. Totals are of a flow's life. Bytes are UDP payload, without ACKs and probes. */
	SDR_A_NOW_NS,		/* u64: when these were read, on the monotonic clock */
	SDR_A_ESTABLISHED_NS,	/* u64: on that clock; 0 while it pairs */
	SDR_A_SENT_BYTES,	/* u64: data, resends and parity */
	SDR_A_RECEIVED_BYTES,	/* u64: likewise */
	SDR_A_PARITY_BYTES,	/* u64: sent */
	SDR_A_SENT_PACKETS,	/* u64: probes too */
	SDR_A_LOST_PACKETS,	/* u64: of those, before any repair */
	SDR_A_RESENT_PACKETS,	/* u64 */
	SDR_A_REBUILT_PACKETS,	/* u64: by the peer */
	SDR_A_BACKOFF,		/* u32: probe timeouts in a row */
	SDR_A_LANE,		/* nest of SDR_A_LIMITED_NS; one for each open lane */
	SDR_A_LIMITED_NS,	/* u64s by enum sdr_genl_limit: clocks that run while each holds */

	SDR_A_COUNT
};

enum sdr_genl_offload {
	SDR_GENL_OFFLOAD_GSO = 1 << 0,		/* The interface segments UDP itself. */
	SDR_GENL_OFFLOAD_GRO = 1 << 1,
	SDR_GENL_OFFLOAD_TX_CHECKSUM = 1 << 2,
	SDR_GENL_OFFLOAD_RX_CHECKSUM = 1 << 3,
	SDR_GENL_OFFLOAD_SG = 1 << 4,
	SDR_GENL_OFFLOAD_DMA_COPY = 1 << 5,	/* A DMA engine places data. */
	SDR_GENL_OFFLOAD_DMA_XOR = 1 << 6,	/* A DMA engine computes XOR parity. */
};

enum sdr_genl_code {
	SDR_GENL_CODE_NONE,
	SDR_GENL_CODE_XOR,
	SDR_GENL_CODE_MDS,
};

enum sdr_genl_coding {
	SDR_GENL_CODING_AUTO,
	SDR_GENL_CODING_ALWAYS,
	SDR_GENL_CODING_NEVER,
};

/* What stopped a flow from sending more, most recently. */
enum sdr_genl_limit {
	SDR_GENL_LIMIT_APPLICATION,
	SDR_GENL_LIMIT_PAIRING,
	SDR_GENL_LIMIT_PACING,
	SDR_GENL_LIMIT_WINDOW,
	SDR_GENL_LIMIT_BUDGET,
	SDR_GENL_LIMIT_MEMORY,
	SDR_GENL_LIMIT_CPU,	/* Only in SDR_A_LIMITED_NS. */
};

#endif
