# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# If probes/NAME.c compiles against the kernel, compat/have.h defines HAVE_NAME. What the compiler
# said is in probes/NAME.log. It needs sdr-top, the folder kernel/, and sdr-objects.
sdr-probes := $(patsubst $(sdr-top)/%.c,%.have,$(wildcard $(sdr-top)/compat/probes/*.c))

quiet_cmd_sdr_probe = PROBE   $(notdir $*)
      cmd_sdr_probe = mkdir -p $(@D); \
	if $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -DMODULE \
		-DKBUILD_MODNAME='"probe"' -include $(srctree)/include/linux/compiler_types.h \
		-Wno-error -fsyntax-only $< 2> $(@:.have=.log); \
	then echo '$(pound)define HAVE_$(notdir $*) 1'; fi > $@

$(obj)/%.have: $(sdr-top)/%.c FORCE
	$(call if_changed,sdr_probe)

filechk_sdr_have = cat $(real-prereqs)

$(obj)/compat/have.h: $(addprefix $(obj)/,$(sdr-probes)) FORCE
	$(call filechk,sdr_have)

$(addprefix $(obj)/,$(sdr-objects)): $(obj)/compat/have.h

# OFED's headers hide the kernel's, from the probes too. Its compat header brings in printk.h, so
# pr_fmt must already be what a file would define it as.
ifneq ($(OFA_DIR),)
$(addprefix $(obj)/,$(sdr-objects) $(sdr-probes)): LINUXINCLUDE := \
	-I$(OFA_DIR)/include -I$(OFA_DIR)/include/uapi $(LINUXINCLUDE) \
	-D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt' -include $(OFA_DIR)/include/linux/compat-2.6.h
endif

ccflags-y += -include $(obj)/compat/have.h -include $(sdr-top)/compat/compat.h
targets += $(sdr-probes)
clean-files += compat/have.h $(sdr-probes:.have=.log)
