/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How likely a group is to lose more than its code can rebuild. */
#ifndef SDR_EC_ODDS_H
#define SDR_EC_ODDS_H

#include "ec/codec.h"

#define SDR_PPB 1000000000u

/* The chance, in parts per billion, that a group of @k data and @m parity packets cannot be
 * rebuilt in full when each packet is lost independently. With no code or no parity, that is the
 * chance of any loss. Arguments beyond their range count as the largest valid value.
 */
u32 sdr_odds_group_fails_ppb(enum sdr_code code, u32 k, u32 m, u32 loss_ppm);

/* The least MDS parity, from 0, with which a group of @k fails no more often than @fail_ppb, or
 * SDR_EC_MAX_M + 1 if no amount is enough. Losses come in geometric bursts with a mean length of
 * @burst_x16 / 16 packets; 16 or less means independently.
 */
u32 sdr_odds_mds_parity(u32 k, u32 loss_ppm, u32 burst_x16, u32 fail_ppb);

/* How often a group fails with the most parity, for each k from 1 to @most_k. */
void sdr_odds_mds_limits(u32 most_k, u32 loss_ppm, u32 burst_x16, u32 *fail_ppb);

#endif
