/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Set-up of the memory behind sdr_alloc(). */
#ifndef SDR_ALLOC_H
#define SDR_ALLOC_H

int sdr_alloc_init(void);
void sdr_alloc_exit(void);

#endif
