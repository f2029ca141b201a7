/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* From the sockets' skbs to the core. Bottom halves are disabled, but for init and exit. */
#ifndef SDR_NET_RECEIVE_H
#define SDR_NET_RECEIVE_H

#include <net/sock.h>

int sdr_receive_init(void);
void sdr_receive_exit(void);

/* Fails if this CPU is already inside the core, as when tc turns a sent packet around. */
bool sdr_receive_begin(void);
/* Consumes @skb, which was read from @sk. Its packets go to one of @endpoints. */
void sdr_receive(struct sock *sk, struct sk_buff *skb, struct list_head *endpoints);
void sdr_receive_end(void);

/* From within the core: a reference to the skb that @data lies in, or NULL if it is a copy. */
struct sk_buff *sdr_receive_keep(const u8 *data);

#endif
