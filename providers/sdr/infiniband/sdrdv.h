/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Direct verbs of sdr_rdma devices: see sdrdv(3). Link with -lsdr. */
#ifndef INFINIBAND_SDRDV_H
#define INFINIBAND_SDRDV_H

#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sdrdv_counter {
  char name[40];
  uint64_t value;
};

enum sdrdv_coding {
  SDRDV_CODING_AUTO,
  SDRDV_CODING_ALWAYS,
  SDRDV_CODING_NEVER,
};

enum sdrdv_code {
  SDRDV_CODE_NONE,
  SDRDV_CODE_XOR,
  SDRDV_CODE_MDS,
};

enum sdrdv_limit {
  SDRDV_LIMIT_APPLICATION,
  SDRDV_LIMIT_PAIRING,
  SDRDV_LIMIT_PACING,
  SDRDV_LIMIT_WINDOW,
  SDRDV_LIMIT_BUDGET,
  SDRDV_LIMIT_MEMORY,
};

/* The flow that a QP shares with the others to its peer. Later versions add fields at the end. */
struct sdrdv_path {
  uint64_t rtt_ns;
  uint64_t min_rtt_ns;
  uint64_t jitter_ns;
  uint64_t rate_bps;
  uint64_t window_bytes;
  uint64_t inflight_bytes;
  uint32_t loss_ppm;
  uint32_t max_packet; /* Bytes of UDP payload. */
  uint16_t k;          /* Data packets in a group. */
  uint16_t m;          /* Parity packets in a group. */
  uint8_t code;        /* enum sdrdv_code */
  uint8_t coding;      /* enum sdrdv_coding; the QP's own. */
  uint8_t limit;       /* enum sdrdv_limit: what last stopped the flow from sending more. */
  uint8_t usable_paths;
  uint8_t connected; /* If 0, so is every field but coding. */
  uint8_t reserved[7];
};

bool sdrdv_is_supported(struct ibv_device* device);

/* These return 0 or an errno, which is EOPNOTSUPP for another driver's device. */

/* *count is the room in the array on entry, and how many counters the port has on return. */
int sdrdv_query_counters(struct ibv_context* context, struct sdrdv_counter* counters,
                         size_t* count);
/* size is sizeof(*path). */
int sdrdv_query_qp_path(struct ibv_qp* qp, struct sdrdv_path* path, size_t size);
int sdrdv_set_qp_coding(struct ibv_qp* qp, enum sdrdv_coding coding);

#ifdef __cplusplus
}
#endif

#endif
