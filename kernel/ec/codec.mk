# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The erasure codecs. sdr-codec-y names their objects for any module that links them.
sdr-codec-y := ec/codec.o ec/gf.o ec/gf_scalar.o ec/odds.o
sdr-codec-$(CONFIG_X86_64) += ec/gf_ssse3.o ec/gf_avx2.o ec/gf_avx512.o
sdr-codec-$(CONFIG_X86_64) += ec/gf_gfni256.o ec/gf_gfni512.o
sdr-codec-$(CONFIG_ARM64) += ec/gf_neon.o

# On x86 the vector functions name their instruction set in an attribute, and need no flags.
CFLAGS_REMOVE_ec/gf_neon.o += -mgeneral-regs-only

sdr_rdma-y += $(sdr-codec-y)
