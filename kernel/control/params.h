/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The module's parameters. */
#ifndef SDR_CONTROL_PARAMS_H
#define SDR_CONTROL_PARAMS_H

/* Gives a default to each setting that the command line left alone. */
void sdr_params_init(void);

#endif
