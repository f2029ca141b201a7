/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The port's counters. These lists generate the enums, the sysfs names and the trace strings. */
#ifndef SDR_COUNTERS_H
#define SDR_COUNTERS_H

#define SDR_EVENTS(X) \
	X(XMIT_BYTES, port_xmit_data) /* Shown in units of four bytes, as on any port. */ \
	X(RCV_BYTES, port_rcv_data) /* Likewise. */ \
	X(XMIT_PACKETS, port_xmit_packets) \
	X(RCV_PACKETS, port_rcv_packets) \
	X(XMIT_DISCARDS, port_xmit_discards) \
	X(RCV_ERRORS, port_rcv_errors) \
	X(LOST_PACKETS, lost_packets) \
	X(RETRANSMITS, retransmits) \
	X(SPURIOUS_LOSSES, spurious_losses) \
	X(TAIL_PROBES, tail_probes) \
	X(TIMEOUTS, timeouts) \
	X(ECN_MARKS, ecn_marks) \
	X(HO_RECEIVED, ho_received) \
	X(HO_RETRANSMITS, ho_retransmits) \
	X(MTU_REDUCTIONS, mtu_reductions) \
	X(EC_DATA_BYTES, ec_data_bytes) \
	X(EC_PARITY_BYTES, ec_parity_bytes) \
	X(EC_GROUPS, ec_groups) \
	X(EC_GROUPS_FAILED, ec_groups_failed) \
	X(EC_RECOVERED, ec_recovered) \
	X(EC_DECODE_ERRORS, ec_decode_errors) \
	X(EC_SWITCHES, ec_switches) \
	X(PLACED_DIRECT_BYTES, placed_direct_bytes) \
	X(PLACED_HELD_BYTES, placed_held_bytes) \
	X(DMA_COPY_BYTES, dma_copy_bytes) \
	X(DMA_XOR_BYTES, dma_xor_bytes) \
	X(DMA_FALLBACKS, dma_fallbacks) \
	X(RNR_WAITS, rnr_waits) \
	X(RETRY_EXCEEDED, retry_exceeded)

/* Each reason has a counter named drop_<reason>. */
#define SDR_DROPS(X) \
	X(SHORT_HEADER, short_header) \
	X(VERSION, version) \
	X(HEADER_CRC, header_crc) \
	X(PAYLOAD_CRC, payload_crc) \
	X(WRONG_KEY, wrong_key) \
	X(WRONG_MODE, wrong_mode) \
	X(MALFORMED, malformed) \
	X(NO_FLOW, no_flow) \
	X(WRONG_ADDRESS, wrong_address) \
	X(OUT_OF_WINDOW, out_of_window) \
	X(DUPLICATE, duplicate) \
	X(REPLAY, replay) \
	X(CLOCK_SKEW, clock_skew) \
	X(BAD_ACK, bad_ack) \
	X(STALE_HO, stale_ho) \
	X(OVER_BUDGET, over_budget) \
	X(NO_MEMORY, no_memory) \
	X(NO_QP, no_qp) \
	X(QP_STATE, qp_state) \
	X(STALE_NONCE, stale_nonce) \
	X(BAD_SEGMENT, bad_segment) \
	X(QKEY, qkey) \
	X(NO_RECEIVE, no_receive) \
	X(TOO_LONG, too_long)

#define SDR_DROP_ID(id, name) SDR_DROP_##id,
enum sdr_drop {
	SDR_DROP_NONE,
	SDR_DROPS(SDR_DROP_ID)
	SDR_NR_DROPS
};

#define SDR_EVENT_ID(id, name) SDR_CNT_##id,
enum sdr_counter {
	SDR_EVENTS(SDR_EVENT_ID)
	SDR_CNT_FIRST_DROP,
	SDR_NR_COUNTERS = SDR_CNT_FIRST_DROP + (int)SDR_NR_DROPS - 1
};

static inline enum sdr_counter sdr_drop_counter(enum sdr_drop reason)
{
	return (enum sdr_counter)(SDR_CNT_FIRST_DROP + (int)reason - 1);
}

#endif
