// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <net/udp_tunnel.h>

static_assert(__same_type(&udp_tunnel_sock_release, void (*)(struct sock *)));
