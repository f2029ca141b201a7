/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* From the sockets' skbs to the core. Bottom halves are disabled, but for init and exit. */
#ifndef SDR_NET_RECEIVE_H
#define SDR_NET_RECEIVE_H

#include "net/endpoint.h"

int sdr_receive_init(void);
/* Its deferred work must have ended. */
void sdr_receive_exit(void);

/* Consumes @skb, which starts at its UDP header. Its packets go to one of @endpoints. */
void sdr_receive(struct net *net, struct sk_buff *skb, struct list_head *endpoints);

/* Begins a quantum and a read section, with this CPU's working memory. Not from within the core. */
struct sdr_rx *sdr_receive_enter(void);
void sdr_receive_leave(void);

/* From within the core: a reference to the skb that @data lies in, or NULL if it is a copy. */
struct sk_buff *sdr_receive_keep(const u8 *data);

#endif
