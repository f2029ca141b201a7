# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
sdr_rdma-y += control/cm_echo.o control/netlink.o control/params.o
