/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Accounts: one for each memory cgroup that has QPs, and one for kernel consumers. */
#ifndef SDR_NET_ACCOUNT_H
#define SDR_NET_ACCOUNT_H

#include "transport/host.h"

/* That of the calling process if @user is set; NULL if memory is short. Both sleep. */
struct sdr_account *sdr_account_get(bool user);
void sdr_account_put(struct sdr_account *account);

#endif
