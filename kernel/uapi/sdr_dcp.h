/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-2-Clause) */
/* Options and statistics of the "dcp" queueing discipline, the trimming switch port. */
#ifndef SDR_DCP_ABI_H
#define SDR_DCP_ABI_H

#include <linux/types.h>

#define SDR_DCP_KIND "dcp"

#define SDR_DCP_MIN_QUEUE_BYTES 10240
#define SDR_DCP_MAX_QUEUE_BYTES 0x40000000
#define SDR_DCP_MIN_TRIM_BYTES 128
#define SDR_DCP_MAX_TRIM_BYTES 1024
#define SDR_DCP_MAX_WEIGHT 1000
#define SDR_DCP_MAX_DSCP 63
#define SDR_DCP_PPM 1000000

/* Nested in TCA_OPTIONS, each a __u32. A change sets those that it names, or none if the result
 * would be invalid. Sizes are of frames, in bytes.
 */
enum {
	TCA_DCP_UNSPEC,
	TCA_DCP_LIMIT,		/* Of the data queue, which other traffic shares. */
	TCA_DCP_TRIM_THRESHOLD,	/* Trims what would fill the data queue past this. At most LIMIT. */
	TCA_DCP_ECN_THRESHOLD,	/* Marks what finds more than this waiting; 0 never marks. */
	TCA_DCP_CONTROL_LIMIT,
	TCA_DCP_TRIM_BYTES,	/* What is left of a trimmed frame. */
	TCA_DCP_WEIGHT,		/* Control bytes for each data byte, while both queues wait. */
	TCA_DCP_DSCP_DATA,	/* The three must differ. */
	TCA_DCP_DSCP_TRIMMED,
	TCA_DCP_DSCP_CONTROL,
	TCA_DCP_UDP_PORT,
	TCA_DCP_REPAIR,		/* 1 corrects lengths and checksums; 0 leaves them stale. */
	TCA_DCP_RANDOM_PPM,	/* For tests: trims this share whatever the queue holds. */
	__TCA_DCP_MAX
};

#define TCA_DCP_MAX (__TCA_DCP_MAX - 1)

/* In TCA_STATS_APP. Counts are of packets. */
struct tc_dcp_xstats {
	__u64 trimmed;
	__u64 marked;
	__u64 data_dropped;
	__u64 control_dropped;
	__u64 control_sent;
	__u32 data_bytes;	/* Waiting now. */
	__u32 control_bytes;
};

#endif
