/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-2-Clause) */
/* The echo, which any UDP socket can send to test a path to a device. It is the same in every wire
 * version. A request is this header and any padding; the reply is never longer, and goes to
 * the request's source address and port.
 */
#ifndef SDR_ECHO_H
#define SDR_ECHO_H

#include <linux/types.h>

#define SDR_ECHO_REQUEST 0xfe
#define SDR_ECHO_REPLY 0xff
#define SDR_ECHO_MAGIC 0x53445245 /* "SDRE" */

struct sdr_echo {
	__u8 version;		/* The sender's wire version. */
	__u8 type;
	__be16 received;	/* In a reply: the request's UDP payload, in bytes. */
	__be32 magic;
	__be64 token;		/* Returned unchanged. */
	__be32 max_packet;	/* In a reply: the largest UDP payload that the device takes. */
	__be32 flags;
};

/* A request with room for it asks for struct sdr_echo_sealing. In a reply, that follows. */
#define SDR_ECHO_SEALING 1

struct sdr_echo_sealing {
	__u8 encryption;	/* 1 if it is on. */
	__u8 nr_keys;
	__u8 reserved[6];
	__u8 fingerprints[2][8];	/* The device sends with the first. */
	__be64 clock_ns;	/* Since 1970. */
};

/* A request with room for it asks whether its addresses arrive as the GIDs that it names. */
#define SDR_ECHO_GIDS 2
/* In the reply to that: NAT has changed the address, and peer_map does not undo it. */
#define SDR_ECHO_WRONG_SOURCE 4
#define SDR_ECHO_WRONG_DEST 8

/* IPv4 addresses are mapped into IPv6. */
struct sdr_echo_gids {
	__u8 source[16];	/* In a reply: the address that the request came from. */
	__u8 dest[16];
};

struct sdr_echo_whole {
	struct sdr_echo echo;
	struct sdr_echo_sealing sealing;
	struct sdr_echo_gids gids;
};

/* The connected echo tests all that an rdma_cm program needs. A request for this port of
 * RDMA_PS_TCP, on which no program can listen, is rejected with an offer as private data. The
 * port in the offer takes one RC connection, and sends the first two messages back.
 */
#define SDR_ECHO_CM_PORT 0
#define SDR_ECHO_MESSAGES 2
#define SDR_ECHO_MAX_MESSAGE 32768

enum sdr_offer_status {
	SDR_OFFER_BUSY,		/* Ask again later. */
	SDR_OFFER_LISTENING,
	SDR_OFFER_OTHER_DEVICE,	/* A server that binds to the address would get that device. */
};

/* Names end with a null byte. */
struct sdr_echo_offer {
	__u8 status;
	__u8 is_dummy;		/* 1 if the interface below has no neighbours. */
	__be16 port;
	char device[64];	/* That rdma_cm takes for the address. */
	char interface[16];	/* That has the address. */
	char way_back[16];	/* That of the route to the asker; empty within one host. */
};

#endif
