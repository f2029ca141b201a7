// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Secrets are kept by a device's name, so that they can be in place before it carries anything. */
#include <rdma/ib_verbs.h>

#include "net/secrets.h"
#include "net/settings.h"
#include "transport/flow/keys.h"

/* Beyond the longest outage that a QP waits out, a retired secret is kept for so long. */
#define SDR_RETIRED_S 300

struct sdr_secrets {
	struct list_head node;
	char name[IB_DEVICE_NAME_MAX];
	struct sdr_keyring *ring;
};

/* Both lists, and each endpoint's secrets. */
static DEFINE_MUTEX(secrets_mutex);
static LIST_HEAD(all_secrets);
static LIST_HEAD(endpoints);
static struct sdr_secrets *host_secrets;

static struct sdr_secrets *find(const char *name)
{
	struct sdr_secrets *secrets;

	list_for_each_entry(secrets, &all_secrets, node)
		if (!strcmp(secrets->name, name))
			return secrets;
	return NULL;
}

static void give(struct sdr_endpoint *ep, struct sdr_secrets *secrets)
{
	WRITE_ONCE(ep->secrets, secrets);
	sdr_host_set_keyring(&ep->host, secrets->ring);
}

static bool is_named(const struct sdr_endpoint *ep, const char *name)
{
	return !strcmp(ep->ibdev->name, name);
}

/* Those of the device that has @name now, which it may have got under another. */
static struct sdr_secrets *find_in_use(const char *name)
{
	struct sdr_endpoint *ep;

	list_for_each_entry(ep, &endpoints, secrets_node)
		if (is_named(ep, name))
			return ep->secrets;
	return find(name);
}

static struct sdr_secrets *find_own(const char *name)
{
	struct sdr_secrets *secrets = find_in_use(name);

	return secrets == host_secrets ? find(name) : secrets;
}

static void erase_retired(struct work_struct *work)
{
	struct sdr_secrets *secrets;

	mutex_lock(&secrets_mutex);
	list_for_each_entry(secrets, &all_secrets, node)
		WRITE_ONCE(secrets->ring->retired.id, 0);
	synchronize_rcu();
	list_for_each_entry(secrets, &all_secrets, node)
		memzero_explicit(&secrets->ring->retired, sizeof(secrets->ring->retired));
	mutex_unlock(&secrets_mutex);
}

static DECLARE_DELAYED_WORK(erase_work, erase_retired);

/* Swaps *@ring with the old one. */
static int replace(const char *name, struct sdr_keyring **ring, const u8 *bytes, u32 count)
{
	struct sdr_secrets *secrets = find(name), *old = find_in_use(name);
	struct sdr_endpoint *ep;

	if (!sdr_keyring_init(*ring, old ? old->ring : NULL, bytes, count))
		return -ENOTUNIQ;
	if (!secrets) {
		secrets = kzalloc(sizeof(*secrets), GFP_KERNEL);
		if (!secrets)
			return -ENOMEM;
		strscpy(secrets->name, name, sizeof(secrets->name));
		list_add_tail(&secrets->node, &all_secrets);
	}
	swap(secrets->ring, *ring);
	list_for_each_entry(ep, &endpoints, secrets_node)
		if (ep->secrets == secrets || is_named(ep, name))
			give(ep, secrets);
	return 0;
}

int sdr_secrets_set(const char *name, const u8 *secrets, u32 count)
{
	const u32 keep_s = SDR_RETIRED_S + READ_ONCE(sdr_settings.core.peer_timeout_s);
	struct sdr_keyring *ring = kmalloc(sizeof(*ring), GFP_KERNEL);
	int err;

	if (!ring)
		return -ENOMEM;
	mutex_lock(&secrets_mutex);
	err = replace(name, &ring, secrets, count);
	if (!err)
		mod_delayed_work(system_long_wq, &erase_work, keep_s * HZ);
	mutex_unlock(&secrets_mutex);
	synchronize_rcu();
	kfree_sensitive(ring);
	return err;
}

int sdr_secrets_get(const char *name, u8 *bytes)
{
	struct sdr_secrets *secrets;
	int count;

	mutex_lock(&secrets_mutex);
	secrets = find_own(name);
	for (count = 0; secrets && count < secrets->ring->count; count++)
		memcpy(bytes + count * SDR_SECRET_BYTES, secrets->ring->secrets[count].bytes,
		       SDR_SECRET_BYTES);
	mutex_unlock(&secrets_mutex);
	return secrets ? count : -ENOENT;
}

static void free_secrets(struct sdr_secrets *secrets)
{
	kfree_sensitive(secrets->ring);
	kfree(secrets);
}

int sdr_secrets_delete(const char *name)
{
	struct sdr_secrets *secrets;
	struct sdr_endpoint *ep;
	int err;

	if (!*name)
		return -EINVAL;
	mutex_lock(&secrets_mutex);
	secrets = find(name);
	err = find_own(name) ? 0 : -ENOENT;
	if (secrets)
		list_del(&secrets->node);
	list_for_each_entry(ep, &endpoints, secrets_node)
		if (ep->secrets == secrets || is_named(ep, name))
			give(ep, host_secrets);
	mutex_unlock(&secrets_mutex);
	if (!secrets)
		return err;
	synchronize_rcu();
	free_secrets(secrets);
	return 0;
}

int sdr_secrets_attach(struct sdr_endpoint *ep)
{
	struct sdr_secrets *secrets;
	int err = 0;

	mutex_lock(&secrets_mutex);
	if (ep->secrets)
		goto out_unlock;
	secrets = find(ep->ibdev->name);
	/* A container with CAP_NET_ADMIN may make devices, but not one with a tenant's key. */
	if (secrets && !capable(CAP_SYS_ADMIN)) {
		err = -EKEYREJECTED;
		goto out_unlock;
	}
	list_add_tail(&ep->secrets_node, &endpoints);
	give(ep, secrets ?: host_secrets);
out_unlock:
	mutex_unlock(&secrets_mutex);
	return err;
}

void sdr_secrets_detach(struct sdr_endpoint *ep)
{
	mutex_lock(&secrets_mutex);
	if (ep->secrets)
		list_del(&ep->secrets_node);
	mutex_unlock(&secrets_mutex);
}

u32 sdr_secrets_fingerprints(const struct sdr_endpoint *ep, __be64 *fingerprints, bool *own)
{
	const struct sdr_keyring *ring;
	u32 count;

	rcu_read_lock();
	ring = sdr_host_keyring(&ep->host);
	for (count = 0; count < ring->count; count++)
		fingerprints[count] = cpu_to_be64(ring->secrets[count].fingerprint);
	rcu_read_unlock();
	*own = READ_ONCE(ep->secrets) != host_secrets;
	return count;
}

int sdr_secrets_init(void)
{
	u8 secret[SDR_SECRET_BYTES];
	int err;

	err = get_random_bytes_wait(secret, sizeof(secret)) ?: sdr_secrets_set("", secret, 1);
	memzero_explicit(secret, sizeof(secret));
	host_secrets = find("");
	return err;
}

void sdr_secrets_exit(void)
{
	struct sdr_secrets *secrets, *next;

	cancel_delayed_work_sync(&erase_work);
	list_for_each_entry_safe(secrets, next, &all_secrets, node)
		free_secrets(secrets);
}
