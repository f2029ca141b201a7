# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# NVIDIA's OFED and DOCA replace the RDMA core, and a module loads beside theirs only if it was built
# with their headers and symbol versions. OFA_DIR is the tree that has both, or empty for the
# kernel's own core. compat.mk takes the headers from it.
sdr-ofed-trees := $(addprefix /usr/src/, ofa_kernel/$(UTS_MACHINE)/$(KERNELRELEASE) \
	ofa_kernel-dkms/$(UTS_MACHINE)/$(KERNELRELEASE) ofa_kernel/$(KERNELRELEASE))

# The default tree may be another kernel's. It serves only one that borrows that kernel's modules.
sdr-modules-dep := /lib/modules/$(KERNELRELEASE)/modules.dep
sdr-ofed-core := $(shell grep -Eos '^(updates|extra|weak-updates)/([^:]*/)?ib_core\.ko' $(sdr-modules-dep))
sdr-ofed-trees += $(if $(filter weak-updates/%,$(sdr-ofed-core)),/usr/src/ofa_kernel/default)

ifeq ($(origin OFA_DIR),undefined)
OFA_DIR := $(patsubst %/Module.symvers,%,$(firstword $(wildcard $(sdr-ofed-trees:=/Module.symvers))))
ifneq ($(if $(OFA_DIR),,$(sdr-ofed-core)),)
$(error Kernel $(KERNELRELEASE) has OFED's RDMA core, $(sdr-ofed-core), but not OFED's headers. \
	Install them, or name their folder with OFA_DIR)
endif
endif
export OFA_DIR

ifneq ($(OFA_DIR),)
$(foreach file,Module.symvers include/linux/compat-2.6.h, \
	$(if $(wildcard $(OFA_DIR)/$(file)),,$(error OFED's tree $(OFA_DIR) has no $(file))))
KBUILD_EXTRA_SYMBOLS += $(OFA_DIR)/Module.symvers
endif
