# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
sdr_rdma-y += transport/cc.o transport/cc_delay.o transport/cc_loss.o transport/cc_model.o
