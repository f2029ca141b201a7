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

/* The end of the header. Parity covers it together with the body. */
struct sdr_wire_prefix {
	__be32 txn;
	__be32 dsn;		/* In parity: code << 16 | k << 8 | m. */
	__be32 body_crc;
	__be16 body_len;
	u8 lane;
	u8 reserved;
} __packed;

struct sdr_wire_hdr {
	u8 version;
	u8 type;
	u8 flags;
	u8 path;
	__be32 header_crc;
	__be64 flow_id;
	__be32 group;		/* Group number << 8 | index. */
	struct sdr_wire_prefix prefix;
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
	__be16 whole_len;	/* These two are that packet's body_len and body_crc. */
	__be32 whole_crc;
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

/* A header in host order. */
struct sdr_hdr {
	u64 flow_id;
	u32 group;
	u32 txn;
	u32 dsn;
	u32 body_crc;
	u16 body_len;
	u8 type;
	u8 flags;
	u8 path;
	u8 index;
	u8 lane;
};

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

u32 sdr_wire_body_crc(const struct sdr_hdr *hdr, struct sdr_bytes body);
void sdr_wire_put_header(u8 *packet, const struct sdr_hdr *hdr);
/* Sets hdr->body_crc from the body that is already in @packet, and writes the header. */
void sdr_wire_seal(u8 *packet, struct sdr_hdr *hdr);
/* Reads and checks the header alone, so it also serves a trimmed packet. */
enum sdr_drop sdr_wire_get_header(const u8 *packet, u32 len, struct sdr_hdr *hdr);

/* 0 if the body of a DATA packet is malformed. */
u32 sdr_wire_count_units(struct sdr_bytes body, u32 len);

#endif
