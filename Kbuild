# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
subdir-ccflags-y += -I$(src)/kernel -I$(src)/kernel/port/linux

include $(src)/kernel/compat/ofed.mk

obj-m += kernel/

ifeq ($(SDR_TEST_MODULES),y)
obj-m += $(patsubst $(src)/%Kbuild,%,$(wildcard $(src)/tests/*/Kbuild))
endif
