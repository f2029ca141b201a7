/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* UD and GSI queue pairs, with their address handles and multicast groups. */
#ifndef SDR_VERBS_DATAGRAM_H
#define SDR_VERBS_DATAGRAM_H

#include <rdma/ib_verbs.h>

#include "rdma/datagram.h"

struct sdr_device;
struct sdr_vqp;

struct sdr_ah {
	struct ib_ah ibah;
	struct sdr_origin route;
	struct rdma_ah_attr attr;
	u32 index;
	bool user;
};

struct sdr_arrival {
	const struct sdr_origin *from;
	const struct sdr_datagram *datagram;
	const u8 *payload;
	u32 len;
};

static inline struct sdr_ah *to_sdr_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct sdr_ah, ibah);
}

/* Copies the route of a handle, if it is one of @pd. */
bool sdr_ah_route(struct sdr_device *dev, const struct ib_pd *pd, u32 index,
		  struct sdr_origin *route);

int sdr_ud_init(void);
void sdr_ud_exit(void);
/* For these two, bottom halves are disabled and no lock is held. */
enum sdr_drop sdr_ud_deliver(struct sdr_vqp *qp, const struct sdr_arrival *arrival);
enum sdr_drop sdr_mcast_deliver(struct sdr_device *dev, const struct sdr_arrival *arrival);

#endif
