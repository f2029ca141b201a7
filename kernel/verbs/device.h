/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The RDMA device of one network interface. */
#ifndef SDR_VERBS_DEVICE_H
#define SDR_VERBS_DEVICE_H

#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#include "net/endpoint.h"

struct sdr_qp;

struct sdr_device {
	struct ib_device ibdev;
	struct sdr_endpoint endpoint;
	struct xarray qps;		/* By number. */
};

static inline struct sdr_device *to_sdr_device(struct ib_device *ibdev)
{
	return container_of(ibdev, struct sdr_device, ibdev);
}

static inline struct sdr_device *sdr_device_of_host(struct sdr_host *host)
{
	return container_of(host, struct sdr_device, endpoint.host);
}

int sdr_verbs_init(void);
/* Removes every device. */
void sdr_verbs_exit(void);

/* The registered device with the least ibdev.index that is at least @index, or NULL. The caller
 * ends with ib_device_put(), and checks rdma_dev_access_netns() itself.
 */
struct sdr_device *sdr_device_get_next(u32 index);

/* The RC or UC QP with the least number above @after_qpn, or NULL. Bottom halves must be
 * disabled, and the QP stays allocated until they are enabled.
 */
struct sdr_qp *sdr_device_next_qp(struct sdr_device *dev, u32 after_qpn);

#endif
