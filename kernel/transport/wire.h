/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Packet formats of the transport. Documentation/wire-format.md gives their meaning. */
#ifndef SDR_WIRE_H
#define SDR_WIRE_H

#include "lib/bytes.h"
#include "transport/counters.h"

#define SDR_WIRE_VERSION 2
#define SDR_DEFAULT_UDP_PORT 4792

/* As UDP payload: the longest ACK, and the longest packet of all. */
#define SDR_MAX_ACK 1024
#define SDR_MAX_PACKET 9188
#define SDR_MAX_ACK_BLOCKS 40
#define SDR_MAX_HOS 64

enum sdr_packet_type {
	SDR_PKT_DATA = 1,
	SDR_PKT_PARITY,
	SDR_PKT_PROBE,
	SDR_PKT_ACK,
	SDR_PKT_HO,
	SDR_PKT_HELLO,
	SDR_PKT_DATAGRAM,
	SDR_PKT_SLICE,
	SDR_PKT_NOTICE,
	SDR_PKT_NOTICE_ACK,
	SDR_PKT_RESTART,
	/* The same in every version, and answered before the core sees them. */
	SDR_PKT_ECHO_REQUEST = 0xfe,
	SDR_PKT_ECHO_REPLY,
};

#define SDR_HDR_ACK_NOW BIT(0)
#define SDR_HDR_CODED BIT(1)
#define SDR_HDR_FIRST BIT(2)	/* Of its batch. */
#define SDR_HDR_MANAGEMENT BIT(3)	/* A datagram from QP 1. */

/* An IPv6 address, or an IPv4 address mapped into one: a GID. */
struct sdr_addr {
	u8 bytes[16];
};

/* In both tags, CRCs stand in while encryption is off. */
union sdr_wire_header_tag {
	__le64 mac;
	struct {
		__be32 crc;
		__be32 clear_id;	/* The half of the flow's id that flow_id leaves out. */
	} __packed;
} __packed;

union sdr_wire_body_tag {
	u8 bytes[16];
	__be32 crc;
	struct {			/* RESTART has no body, and echoes what it answers. */
		union sdr_wire_header_tag tag;
		u8 lane;
		u8 type;
	} __packed echo;
} __packed;

/* The end of the header. Parity covers it together with the body. */
struct sdr_wire_prefix {
	__be32 txn;
	__be32 dsn;		/* In parity: code << 16 | k << 8 | m. */
	__be16 body_len;
	u8 lane;
	u8 key_id;
	union sdr_wire_body_tag body_tag;
} __packed;

struct sdr_wire_hdr {
	u8 version;
	u8 type;
	u8 flags;
	u8 path;
	union sdr_wire_header_tag tag;
	__be32 flow_id;
	__be32 group;		/* Group number << 8 | index. */
	struct sdr_wire_prefix prefix;
} __packed;

/* Each has its own numbers, and its own keys. */
enum sdr_space {
	SDR_SPACE_TRANSMISSION = 1,
	SDR_SPACE_DATA,
	SDR_SPACE_CONTROL,
	SDR_SPACE_LOOSE,
};

#define SDR_USE_HEADER 0
#define SDR_USE_BODY 1

/* What a key is derived from, besides the secret. */
struct sdr_wire_label {
	u8 name[4];
	u8 space;
	u8 use;
	u8 lane;
	u8 reserved;
	__be64 epoch;
	__be64 sender_id;
	__be64 receiver_id;
	struct sdr_addr sender;
	struct sdr_addr receiver;
} __packed;

#define SDR_HDR_BYTES ((u32)sizeof(struct sdr_wire_hdr))
#define SDR_PREFIX_BYTES ((u32)sizeof(struct sdr_wire_prefix))

/* The body of a DATA packet is a row of units, and then zeroes. Each unit has a header of
 * SDR_UNIT_HDR_BYTES that starts with this. The rest is for the layer above.
 */
struct sdr_wire_unit {
	u8 op;			/* Never 0. */
	u8 flags;
	__be16 len;		/* After the header. */
} __packed;

#define SDR_UNIT_HDR_BYTES 48
#define SDR_MAX_UNITS 64

/* 64 transmission numbers from a multiple of 64, the first in bit 0. */
struct sdr_wire_block {
	__be32 first_txn;
	__be64 arrived;
	__be64 rebuilt;
} __packed;

/* An arrival on one path since the last ACK: the newest that began a batch, or else the first. */
struct sdr_wire_echo {
	__be32 txn;
	__be32 age_ns;		/* From its arrival to the ACK's clock_ns. */
} __packed;

/* The body of an ACK. Echoes follow it, then blocks. */
struct sdr_wire_ack {
	__be32 serial;
	__be32 next_dsn;	/* Every data number before it has arrived. */
	__be32 free_kib;
	__be32 ce_packets;
	__be64 clock_ns;
	__be16 max_packet;
	u8 nr_echoes;
	u8 nr_blocks;
} __packed;

/* The body of an HO packet is a row of these, one for each trimmed packet. */
struct sdr_wire_ho {
	__be32 txn;
	__be32 dsn;
} __packed;

/* Starts the body of a SLICE. Part of the body of a DATA packet follows. */
struct sdr_wire_slice {
	__be16 offset;
	__be16 whole_len;	/* These three are that packet's. */
	u8 whole_key_id;
	u8 reserved[3];
	union sdr_wire_body_tag whole_tag;
} __packed;

#define SDR_NOTICE_DRAINING BIT(0)
#define SDR_LAST_WORDS_BYTES 22

/* The body of a NOTICE is a row of these, and that of its answer a row of their ids. */
struct sdr_wire_notice {
	__be32 id;
	u8 flags;
	u8 reserved;
	u8 last_words[SDR_LAST_WORDS_BYTES];
} __packed;

/* A header in host order, without its tags. A loose packet has its sender's id in flow_id, group
 * and index, its stamp in txn and dsn, and its key check in lane.
 */
struct sdr_hdr {
	u32 flow_id;
	u32 group;
	u32 txn;
	u32 dsn;
	u16 body_len;
	u8 type;
	u8 flags;
	u8 path;
	u8 index;
	u8 lane;
	u8 key_id;
};

/* What a header carries of a flow's id. No two flows of a host have the same. */
static inline u32 sdr_short_id(u64 id)
{
	return id >> 32;
}

static inline bool sdr_type_is_loose(u8 type)
{
	return type == SDR_PKT_HELLO || type == SDR_PKT_DATAGRAM || type == SDR_PKT_RESTART;
}

/* Whether such a packet has a transmission number, and so may be trimmed. */
static inline bool sdr_type_is_numbered(u8 type)
{
	return (type >= SDR_PKT_DATA && type <= SDR_PKT_PROBE) || type == SDR_PKT_SLICE;
}

/* The number nearest to @near whose low 32 bits are @wire. */
static inline u64 sdr_seq_expand(u32 wire, u64 near)
{
	return near + (u64)(s64)(s32)(wire - (u32)near);
}

static inline bool sdr_seq_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

/* Both ends start their numbers from the sender's id, far enough up to expand in either way. */
static inline u64 sdr_first_number(u64 id)
{
	return BIT_ULL(33) + (u32)id;
}

/* The register with which a body's CRC begins. It is the same in every resend. */
static inline u32 sdr_wire_crc_seed(const struct sdr_hdr *hdr)
{
	return ~(hdr->dsn ^ (u32)hdr->body_len << 16);
}

static inline void sdr_body_tag_set_crc(union sdr_wire_body_tag *tag, __be32 crc)
{
	memset(tag, 0, sizeof(*tag));
	tag->crc = crc;
}

/* 0 if the body of a DATA packet is malformed. */
u32 sdr_wire_count_units(struct sdr_bytes body, u32 len);

#endif
