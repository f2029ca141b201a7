# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
sdr_rdma-y += $(addprefix net/, account.o backlog.o buffer.o echo.o endpoint.o link.o \
	multicast.o peer_map.o receive.o routing.o run.o secrets.o socket.o sum.o trace.o \
	transmit.o)
sdr_rdma-$(CONFIG_NETFILTER_INGRESS) += net/ingress.o
