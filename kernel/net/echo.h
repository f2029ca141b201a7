/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Answers the echo of uapi/sdr_echo.h. */
#ifndef SDR_NET_ECHO_H
#define SDR_NET_ECHO_H

#include "net/routing.h"
#include "transport/host.h"

/* Takes the burst's next datagram. @back has its addresses as on the wire, turned around. */
enum sdr_drop sdr_answer_echo(struct sdr_endpoint *ep, const struct sdr_ends *back,
			      struct sdr_burst *burst);

#endif
