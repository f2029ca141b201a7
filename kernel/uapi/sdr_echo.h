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

#endif
