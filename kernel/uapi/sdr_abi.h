/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-2-Clause) */
/* The interface between sdr_rdma.ko and its libibverbs provider.
 *
 * Objects are made and changed with the ordinary uverbs commands. The *_req and *_resp structures
 * are the driver's data of those commands; a command that has none here carries none. Work
 * requests and completions travel through rings that both sides map.
 *
 * Everything is in host byte order unless its type says otherwise. Reserved fields of requests
 * must be 0. Within one ABI version, structures of commands only grow at their end.
 */
#ifndef SDR_ABI_H
#define SDR_ABI_H

#include <linux/types.h>

/* Far above those of hardware, whose providers would claim a device by its NIC's PCI ids. */
#define SDR_ABI_VERSION 1003
/* "SDR1". It is the driver_id of netlink and of every uverbs ioctl, and all a provider matches. */
#define SDR_DRIVER_ID 0x53445231

#define SDR_ABI_MAX_SGE 32
#define SDR_ABI_MAX_INLINE 512

/* A ring is this header, followed at once by a power of two of equal slots.
 *
 * Indices count entries and wrap at 2^32; entry i is in slot i & (slots - 1). The ring is empty
 * when tail == head, and full when tail - head == slots. Each side stores its own index with
 * release order and loads the other's with acquire order. The driver never reads its own back.
 *
 * Send, receive and shared receive queues: the provider produces. An entry must not change until
 * head has passed it, which happens before its completion, if it has one, can be polled. Moving a
 * QP to RESET sets head to tail. @wake is 1 while the driver is parked, and only the driver writes
 * it. To post: fill slots, store tail, make a full fence, load @wake, and if it is not 0, ring the
 * doorbell. The driver parks on a send queue that it has found empty, and on a receive queue only
 * while a message waits for it or the QP is in the error state. While it is SDR_WAKE_SIGNALED, the
 * driver will look by itself soon, and only a post with SDR_WQE_SIGNALED rings.
 *
 * The doorbell is the queue's own uverbs write command (POST_SEND, POST_RECV or POST_SRQ_RECV),
 * with wr_count and sge_count 0, and wqe_size the size of struct ib_uverbs_send_wr or
 * ib_uverbs_recv_wr. A needless one does no harm.
 *
 * When its device is removed, the driver closes a QP's rings: it sets @wake for good, stores the
 * last tail that it saw in @end, and then sets @closed with release order. It flushes the entries
 * before @end and reads no others. So if @closed is set after a doorbell, @end tells whether the
 * post has succeeded, whatever the doorbell returned.
 *
 * Completion queues: the driver produces. To arm one, OR a SDR_ARM_* bit into @wake atomically and
 * make a full fence; no system call is needed. The driver clears @wake when it sends the event.
 * A completion that finds the ring full is lost, with all later ones, and IBV_EVENT_CQ_ERR is
 * raised.
 */
struct sdr_ring_header {
	__u32 tail;		/* The producer's. */
	__u32 reserved1[15];
	__u32 head;		/* The consumer's. */
	__u32 reserved2[15];
	__u32 wake;
	__u32 closed;
	__u32 end;
	__u32 reserved3[13];
};

#define SDR_WAKE_SIGNALED 2

#define SDR_ARM_SOLICITED 1
#define SDR_ARM_NEXT 2

/* For mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, cmd_fd, offset). The mapping stays
 * readable and writable until it is unmapped, even after the object or the device has gone.
 */
struct sdr_map_info {
	__aligned_u64 offset;
	__aligned_u64 bytes;
};

struct sdr_ring_info {
	__u32 offset;		/* Of the header, in the mapping; a multiple of 64. */
	__u32 slots;		/* 0 if there is no such ring. */
	__u32 slot_bytes;
	__u32 max_sge;
};

/* The same as struct ibv_sge. */
struct sdr_abi_sge {
	__aligned_u64 addr;
	__u32 length;
	__u32 lkey;
};

/* These have the values of enum ibv_wr_opcode. */
enum sdr_wqe_opcode {
	SDR_WQE_WRITE = 0,
	SDR_WQE_WRITE_IMM = 1,
	SDR_WQE_SEND = 2,
	SDR_WQE_SEND_IMM = 3,
	SDR_WQE_READ = 4,
	SDR_WQE_CMP_SWAP = 5,
	SDR_WQE_FETCH_ADD = 6,
	SDR_WQE_LOCAL_INV = 7,
	SDR_WQE_BIND_MW = 8,
	SDR_WQE_SEND_INV = 9,
	SDR_WQE_FLUSH = 14,
	SDR_WQE_ATOMIC_WRITE = 15,
};

/* The first four have the values of enum ibv_send_flags. The driver applies sq_sig_all. */
#define SDR_WQE_FENCE 0x01
#define SDR_WQE_SIGNALED 0x02
#define SDR_WQE_SOLICITED 0x04
#define SDR_WQE_INLINE 0x08
/* The bind comes from ibv_bind_mw(), and so is for a window of type 1. */
#define SDR_WQE_BIND_TYPE_1 0x80

/* A send queue's slot. After it come num_sge of struct sdr_abi_sge or, with SDR_WQE_INLINE (SENDs
 * and WRITEs only), @length bytes. Fields that the opcode does not use are ignored.
 *
 * RC takes every opcode; UC takes SENDs without invalidation, WRITEs, LOCAL_INV and BIND_MW; UD
 * takes SEND and SEND_IMM. CMP_SWAP and FETCH_ADD need SGEs of 8 bytes in all. The driver checks
 * everything, and gives a bad entry an error completion. It starts nothing before RTS: refusing a
 * post in an earlier state is left to the provider.
 */
struct sdr_send_wqe {
	__aligned_u64 wr_id;
	__u8 opcode;		/* enum sdr_wqe_opcode */
	__u8 flags;		/* SDR_WQE_* */
	__u16 num_sge;
	__u32 length;		/* Of inline data, or of the range to FLUSH. */
	union {
		__be32 imm_data;
		__u32 invalidate_rkey;	/* SEND_INV and LOCAL_INV */
		__u32 new_rkey;		/* BIND_MW; only its low 8 bits count. */
	};
	__u32 rkey;		/* For BIND_MW, any key that the window has had. */
	union {
		struct {
			__aligned_u64 addr;
			/* To compare, to add, or for ATOMIC_WRITE the 8 bytes as in memory. */
			__aligned_u64 operand;
			__aligned_u64 swap;
		} rdma;
		struct {
			__aligned_u64 addr;
			__u8 type;	/* enum ibv_placement_type */
			__u8 level;	/* enum ibv_selectivity_level */
		} flush;
		struct {
			__aligned_u64 addr;
			__aligned_u64 length;	/* 0 unbinds a window of type 1. */
			__u32 mr_lkey;
			__u32 access;		/* enum ibv_access_flags */
		} bind;
		struct {
			__u32 ah_index;		/* From struct sdr_create_ah_resp. */
			__u32 qpn;
			__u32 qkey;
		} ud;
	};
};

/* A receive queue's slot. After it come num_sge of struct sdr_abi_sge. */
struct sdr_recv_wqe {
	__aligned_u64 wr_id;
	__u32 num_sge;
	__u32 reserved;
};

/* These have the values of enum ibv_wc_flags. */
#define SDR_CQE_GRH 0x01
#define SDR_CQE_IMM 0x02
#define SDR_CQE_INVALIDATED 0x08

/* RoCE carries no service level. ConnectX adapters give a datagram's IP version in its place, and
 * UCX before 1.19 relies on that from every device: without it, it drops all IPv4 datagrams.
 */
#define SDR_CQE_SL_IPV6 1
#define SDR_CQE_SL_IPV4 2

/* A completion queue's slot. The fields of struct ibv_wc that are missing here are 0. */
struct sdr_cqe {
	__aligned_u64 wr_id;
	/* CLOCK_MONOTONIC, if the CQ was made with IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION. */
	__aligned_u64 timestamp_ns;
	__u32 byte_len;
	union {
		__be32 imm_data;
		__u32 invalidated_rkey;
	};
	__u32 qp_num;
	__u32 src_qp;		/* UD only. */
	__u8 status;		/* enum ibv_wc_status */
	__u8 opcode;		/* enum ibv_wc_opcode */
	__u8 flags;		/* SDR_CQE_* */
	__u8 sl;		/* SDR_CQE_SL_*; UD only. */
	__u8 reserved[28];
};

/* The response to CREATE_CQ, RESIZE_CQ and CREATE_SRQ.
 *
 * A resize makes a new ring with the old one's indices, entries and @wake. The provider keeps its
 * other threads off the queue from before the command until it has mapped the new ring, and then
 * unmaps the old one. A size below the number of entries in the ring gives EINVAL, and a CQ
 * with more than 65,536 entries in it EBUSY.
 */
struct sdr_queue_resp {
	struct sdr_map_info map;
	struct sdr_ring_info ring;
};

/* MODIFY_SRQ has no response of its own. With IBV_SRQ_MAX_WR, it needs this request. */
struct sdr_modify_srq_req {
	__aligned_u64 resp_addr;	/* Where to write a struct sdr_queue_resp. */
};

/* Both rings are in one mapping. The command's own response has the real capacities too. */
struct sdr_create_qp_resp {
	struct sdr_map_info map;
	struct sdr_ring_info sq;
	struct sdr_ring_info rq;	/* None if the QP has an SRQ. */
	__u32 max_inline;
	__u32 reserved;
};

struct sdr_create_ah_resp {
	__u32 ah_index;
	__u32 reserved;
};

/* The driver's own methods of RDMA_VERBS_IOCTL. Ids from 0x1000 are in the driver's namespace. */
enum sdr_device_method {
	SDR_METHOD_QUERY_COUNTERS = 0x1000,	/* On UVERBS_OBJECT_DEVICE. */
};

enum sdr_query_counters_attr {
	SDR_ATTR_COUNTERS_ARRAY = 0x1000,	/* Out: as many struct sdr_abi_counter as fit. */
	SDR_ATTR_COUNTERS_TOTAL,		/* Out: __u32, how many the port has. */
};

/* As in /sys/class/infiniband/NAME/ports/1/counters. */
struct sdr_abi_counter {
	char name[40];		/* Ends with a NUL. */
	__aligned_u64 value;
};

/* On UVERBS_OBJECT_QP. Both give EOPNOTSUPP for a UD QP. */
enum sdr_qp_method {
	SDR_METHOD_QP_QUERY_PATH = 0x1000,
	SDR_METHOD_QP_SET_CODING,
};

enum sdr_qp_query_path_attr {
	SDR_ATTR_PATH_QP = 0x1000,		/* The QP's handle. */
	SDR_ATTR_PATH_STATE,			/* Out: struct sdr_abi_path. */
};

enum sdr_qp_set_coding_attr {
	SDR_ATTR_CODING_QP = 0x1000,		/* The QP's handle. */
	SDR_ATTR_CODING_MODE,			/* In: __u32, enum sdr_abi_coding. */
};

enum sdr_abi_coding {
	SDR_ABI_CODING_AUTO,
	SDR_ABI_CODING_ALWAYS,
	SDR_ABI_CODING_NEVER,
};

enum sdr_abi_code {
	SDR_ABI_CODE_NONE,
	SDR_ABI_CODE_XOR,
	SDR_ABI_CODE_MDS,
};

/* What last stopped the flow from sending more. */
enum sdr_abi_limit {
	SDR_ABI_LIMIT_APPLICATION,
	SDR_ABI_LIMIT_PAIRING,
	SDR_ABI_LIMIT_PACING,
	SDR_ABI_LIMIT_WINDOW,
	SDR_ABI_LIMIT_BUDGET,
	SDR_ABI_LIMIT_MEMORY,
};

/* The flow that a QP shares with others to the same peer. If the QP is not connected, all but
 * @coding is 0.
 */
struct sdr_abi_path {
	__aligned_u64 rtt_ns;
	__aligned_u64 min_rtt_ns;
	__aligned_u64 jitter_ns;
	__aligned_u64 rate_bps;
	__aligned_u64 window_bytes;
	__aligned_u64 inflight_bytes;
	__u32 loss_ppm;
	__u32 max_packet;	/* Bytes of UDP payload. */
	__u16 k;		/* Data packets in a group. */
	__u16 m;		/* Parity packets in a group. */
	__u8 code;		/* enum sdr_abi_code */
	__u8 coding;		/* enum sdr_abi_coding */
	__u8 limit;		/* enum sdr_abi_limit */
	__u8 usable_paths;
	__u8 connected;
	__u8 reserved[7];
};

#endif
