/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The decisions of a trimming switch port, shared by sch_dcp and the simulator.
 *
 * A port has a data queue and a control queue. A trimmable packet that would fill the data queue
 * past a threshold is cut to its headers, which join the ACKs in the control queue. While both
 * queues wait, they share the link by weight: the control queue drains faster than trimming can
 * fill it, yet a flood of control packets cannot stop data.
 */
#ifndef SDR_DCP_H
#define SDR_DCP_H

#include "transport/wire.h"
#include "uapi/sdr_dcp.h"

/* As the TCA_DCP_* attributes describe them. */
struct sdr_dcp_options {
	u32 limit;
	u32 trim_threshold;
	u32 ecn_threshold;
	u32 control_limit;
	u32 trim_bytes;
	u32 weight;
	u32 dscp_data;
	u32 dscp_trimmed;
	u32 dscp_control;
	u32 udp_port;
	u32 repair;
	u32 random_ppm;
};

struct sdr_dcp_port {
	struct sdr_dcp_options options;
	u32 data_bytes;
	u32 control_bytes;
	s64 credit_bytes;	/* The control queue goes first while this is not negative. */
};

enum sdr_dcp_class {
	SDR_DCP_OTHER,
	SDR_DCP_TRIMMABLE,
	SDR_DCP_CONTROL,
};

enum sdr_dcp_verdict {
	SDR_DCP_TO_DATA,
	SDR_DCP_MARK,		/* To the data queue, with an ECN mark if it can take one. */
	SDR_DCP_TO_CONTROL,
	SDR_DCP_TRIM,		/* To the control queue, cut to trim_bytes. */
	SDR_DCP_DROP_DATA,
	SDR_DCP_DROP_CONTROL,
};

static inline void sdr_dcp_defaults(struct sdr_dcp_options *options)
{
	memset(options, 0, sizeof(*options));
	options->limit = 1024 * 1024;
	options->trim_threshold = 512 * 1024;
	options->ecn_threshold = 256 * 1024;
	options->control_limit = 256 * 1024;
	options->trim_bytes = SDR_DCP_MIN_TRIM_BYTES;
	/* N senders at line rate need (N - 1) / (r - N + 1), where a packet is r headers long.
	 * That is 9 for 64 senders of jumbo frames.
	 */
	options->weight = 10;
	options->dscp_data = 10;
	options->dscp_trimmed = 16;
	options->dscp_control = 18;
	options->udp_port = SDR_DEFAULT_UDP_PORT;
}

static inline bool sdr_dcp_within(u32 value, u32 least, u32 most)
{
	return value >= least && value <= most;
}

/* What is wrong with @o, or NULL. */
static inline const char *sdr_dcp_check(const struct sdr_dcp_options *o)
{
	if (!sdr_dcp_within(o->limit, SDR_DCP_MIN_QUEUE_BYTES, SDR_DCP_MAX_QUEUE_BYTES))
		return "the limit must be from 10 KiB to 1 GiB";
	if (!sdr_dcp_within(o->control_limit, SDR_DCP_MIN_QUEUE_BYTES, SDR_DCP_MAX_QUEUE_BYTES))
		return "the control limit must be from 10 KiB to 1 GiB";
	if (!sdr_dcp_within(o->trim_threshold, SDR_DCP_MIN_QUEUE_BYTES, o->limit))
		return "the trim threshold must be from 10 KiB to the limit";
	if (o->ecn_threshold > o->limit)
		return "the ECN threshold must not exceed the limit";
	if (!sdr_dcp_within(o->trim_bytes, SDR_DCP_MIN_TRIM_BYTES, SDR_DCP_MAX_TRIM_BYTES))
		return "a trimmed frame must keep 128 to 1024 bytes";
	if (!sdr_dcp_within(o->weight, 1, SDR_DCP_MAX_WEIGHT))
		return "the weight must be from 1 to 1000";
	if ((o->dscp_data | o->dscp_trimmed | o->dscp_control) > SDR_DCP_MAX_DSCP)
		return "a DSCP must be from 0 to 63";
	if (o->dscp_data == o->dscp_trimmed || o->dscp_data == o->dscp_control ||
	    o->dscp_trimmed == o->dscp_control)
		return "the three DSCP values must differ";
	if (!sdr_dcp_within(o->udp_port, 1, U16_MAX))
		return "the UDP port must be from 1 to 65535";
	if (o->repair > 1)
		return "repair must be 0 or 1";
	if (o->random_ppm > SDR_DCP_PPM)
		return "the random share must not exceed a million parts per million";
	return NULL;
}

/* Of a whole UDP packet to the transport's port. */
static inline enum sdr_dcp_class sdr_dcp_classify(const struct sdr_dcp_options *options, u8 dscp,
						  u8 packet_type)
{
	if (dscp == options->dscp_control || dscp == options->dscp_trimmed)
		return SDR_DCP_CONTROL;
	if (dscp == options->dscp_data && sdr_type_is_numbered(packet_type) &&
	    packet_type != SDR_PKT_PROBE)
		return SDR_DCP_TRIMMABLE;
	return SDR_DCP_OTHER;
}

/* @random is uniform over all 32 bits. Changes nothing: sdr_dcp_queued() follows. */
static inline enum sdr_dcp_verdict sdr_dcp_admit(const struct sdr_dcp_port *port,
						 enum sdr_dcp_class kind, u32 bytes, u32 random)
{
	const struct sdr_dcp_options *o = &port->options;
	u64 control_bytes = port->control_bytes, data_bytes = port->data_bytes;

	if (kind == SDR_DCP_CONTROL)
		return control_bytes + bytes > o->control_limit ? SDR_DCP_DROP_CONTROL :
								  SDR_DCP_TO_CONTROL;
	if (kind == SDR_DCP_TRIMMABLE && bytes > o->trim_bytes &&
	    (data_bytes + bytes > o->trim_threshold ||
	     ((u64)random * SDR_DCP_PPM >> 32) < o->random_ppm))
		return control_bytes + o->trim_bytes > o->control_limit ? SDR_DCP_DROP_CONTROL :
									  SDR_DCP_TRIM;
	/* An empty queue takes even a segmentation batch that is larger than the limit. */
	if (data_bytes && data_bytes + bytes > o->limit)
		return SDR_DCP_DROP_DATA;
	return o->ecn_threshold && data_bytes > o->ecn_threshold ? SDR_DCP_MARK : SDR_DCP_TO_DATA;
}

static inline void sdr_dcp_queued(struct sdr_dcp_port *port, bool control, u32 bytes)
{
	if (control)
		port->control_bytes += bytes;
	else
		port->data_bytes += bytes;
}

static inline bool sdr_dcp_control_is_next(const struct sdr_dcp_port *port)
{
	return port->control_bytes && (!port->data_bytes || port->credit_bytes >= 0);
}

static inline void sdr_dcp_sent(struct sdr_dcp_port *port, bool control, u32 bytes)
{
	if (control) {
		port->control_bytes -= bytes;
		if (port->data_bytes)
			port->credit_bytes -= bytes;
		return;
	}
	port->data_bytes -= bytes;
	/* A turn that was not used is not saved up. */
	if (port->credit_bytes > 0)
		port->credit_bytes = 0;
	port->credit_bytes += (s64)bytes * port->options.weight;
}

#endif
