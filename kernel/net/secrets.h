/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The secrets of the host, and of the devices that have their own. All of these sleep. */
#ifndef SDR_NET_SECRETS_H
#define SDR_NET_SECRETS_H

#include "net/endpoint.h"

/* Draws a random secret for the host. */
int sdr_secrets_init(void);
void sdr_secrets_exit(void);

/* An endpoint has no secret until it is attached, which needs its device's name. Only the first
 * call counts, so a device keeps its secrets when it is renamed.
 */
int sdr_secrets_attach(struct sdr_endpoint *ep);
/* No packet may be left that refers to @ep. */
void sdr_secrets_detach(struct sdr_endpoint *ep);

/* These are for the device that has @name now or later, or for the host if that is empty. */
/* Returns once no packet is sealed or opened with the old ones any more. */
int sdr_secrets_set(const char *name, const u8 *secrets, u32 count);
/* Returns how many. */
int sdr_secrets_get(const char *name, u8 *secrets);
int sdr_secrets_delete(const char *name);

/* Returns how many. *@own tells whether they are not the host's. Does not sleep. */
u32 sdr_secrets_fingerprints(const struct sdr_endpoint *ep, __be64 *fingerprints, bool *own);

#endif
