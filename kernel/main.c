// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Loading and unloading of sdr_rdma. */
#include <linux/module.h>

#include "control/netlink.h"
#include "control/params.h"
#include "ec/codec.h"
#include "net/endpoint.h"
#include "net/secrets.h"
#include "offload/engine.h"
#include "port/linux/alloc.h"
#include "port/linux/crypto.h"
#include "verbs/device.h"

static int __init sdr_module_init(void)
{
	int err;

	sdr_params_init();
	sdr_codec_init();

	err = sdr_alloc_init();
	if (err)
		return err;
	err = sdr_crypto_init();
	if (err)
		goto exit_alloc;
	err = sdr_secrets_init();
	if (err)
		goto exit_crypto;
	err = sdr_engines_init();
	if (err)
		goto exit_secrets;
	err = sdr_net_init();
	if (err)
		goto exit_engines;
	err = sdr_verbs_init();
	if (err)
		goto exit_net;
	err = sdr_netlink_init();
	if (err)
		goto exit_verbs;
	return 0;

exit_verbs:
	sdr_verbs_exit();
exit_net:
	sdr_net_exit();
exit_engines:
	sdr_engines_exit();
exit_secrets:
	sdr_secrets_exit();
exit_crypto:
	sdr_crypto_exit();
exit_alloc:
	sdr_alloc_exit();
	return err;
}

static void __exit sdr_module_exit(void)
{
	sdr_netlink_exit();
	sdr_verbs_exit();
	sdr_net_exit();
	sdr_engines_exit();
	rcu_barrier();
	sdr_secrets_exit();
	sdr_crypto_exit();
	sdr_alloc_exit();
}

module_init(sdr_module_init);
module_exit(sdr_module_exit);

MODULE_DESCRIPTION("Software RDMA for long, lossy and multipath networks");
MODULE_LICENSE("Dual BSD/GPL");
