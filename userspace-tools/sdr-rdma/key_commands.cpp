// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr-rdma key: shares, rotates and shows keys. Each change goes to the file, then to the module.
#include <unistd.h>

#include <cstdio>
#include <memory>

#include "common/module.h"
#include "common/record.h"
#include "common/text.h"
#include "sdr-rdma/commands.h"
#include "sdr-rdma/config.h"
#include "sdr-rdma/key_file.h"
#include "sdr-rdma/module_keys.h"
#include "sdr-rdma/token.h"

namespace sdr {
namespace {

struct Options {
  std::string device;
  std::string fingerprint;
  bool json = false;
};

// A peer knows a device by its address alone.
std::string device_at(const std::string& address) {
  for (const auto& device : dump(SDR_CMD_GET_DEVICE)) {
    std::string name = device.text(SDR_A_DEVICE_NAME);
    for (const auto& gid : gids_of(name)) {
      if (!gid.address.same_ip(Address::resolve(address, 0))) continue;
      check_device_name(name);
      return name;
    }
  }
  throw Error("no device in this network namespace has the address {}", address);
}

// Before the lock is taken, since the other end of a pipe may need it.
Keyring read_input() {
  if (isatty(STDIN_FILENO)) fmt::print(stderr, "Paste the key, then press Enter and Ctrl-D.\n");
  const std::string bytes = read_up_to(STDIN_FILENO, kMaxTokenBytes + 1, "standard input");
  try {
    return parse_token(bytes);
  } catch (const Error& error) {
    throw Error(
        "the input is refused: {}\nNothing was changed. Pass the whole line that 'sdr-rdma key "
        "export' or 'key new' prints.",
        error.what());
  }
}

// One command's hold on the keys of the host, or of a device.
class Store {
 public:
  // Asking the module first keeps a caller whom it refuses from changing the file.
  explicit Store(const std::string& device)
      : device_(device),
        lock_(lock_keys()),
        is_loaded_(module_is_loaded()),
        in_module_(is_loaded_ ? module_keys(device) : std::nullopt) {}

  // What the file has, or else the module.
  std::optional<Keyring> find() const {
    if (auto saved = read_key_file(key_path(device_))) return saved;
    if (!in_module_ || in_module_->empty()) return std::nullopt;
    return Keyring{*in_module_, in_module_->size() == 1 ? Keyring::kOnly : Keyring::kAdded};
  }

  Keyring get() const {
    if (auto keyring = find()) return *keyring;
    throw Error("there is no key yet; first run 'sdr-rdma key import{0}' or 'key export{0}'",
                device_.empty() ? "" : " --device " + device_);
  }

  // Leaves a file that is right alone, which may be on a read-only disk.
  void update(const Keyring& keyring) {
    if (read_key_file(key_path(device_)) != keyring) write_key_file(key_path(device_), keyring);
    tell_module(keyring.secrets);
  }

  void replace(const Keyring& keyring) {
    write_key_file(key_path(device_), keyring);
    tell_module(keyring.secrets);
  }

  void remove() {
    remove_key_file(key_path(device_));
    tell_module(std::nullopt);
  }

  Record describe() const {
    const auto saved = read_key_file(key_path(device_));
    Record record;
    record.text("file", key_path(device_))
        .words("in_file", saved ? fingerprints_of(saved->secrets) : Fingerprints());
    if (saved) record.text("stage", saved->stage_name());
    if (!device_.empty()) record.flag("own_key", saved || in_module_);
    if (!is_loaded_) return record;
    return record.words("in_module", in_module_ ? fingerprints_of(*in_module_) : Fingerprints())
        .flag("agree", saved ? in_module_ == saved->secrets : !in_module_);
  }

 private:
  void tell_module(const ModuleKeys& keys) {
    try {
      if (is_loaded_) set_module_keys(device_, keys);
      in_module_ = keys;
    } catch (const Error& error) {
      throw Error("{}\n{} has changed, but the module has not. Run 'sdr-rdma apply'.", error.what(),
                  key_path(device_));
    }
  }

  const std::string device_;
  const Descriptor lock_;
  const bool is_loaded_;
  ModuleKeys in_module_;
};

void refuse_json(const Options& options) {
  if (options.json) throw UsageError("a key is never printed as JSON");
}

// Without a module, nothing can be using a random key, and a new one is as good.
void export_key(const Options& options) {
  refuse_json(options);
  Store store(options.device);
  const Keyring keyring = store.find().value_or(Keyring{{Secret::draw()}});
  store.update(keyring);
  print(format_token(keyring));
}

void import_key(const Options& options) {
  const Keyring keyring = read_input();
  Store store(options.device);
  store.replace(keyring);
  store.describe().print(options.json);
}

void new_key(const Options& options) {
  refuse_json(options);
  const Keyring present = Store(options.device).find().value_or(Keyring());
  print(format_token({{Secret::draw(present.secrets)}}));
}

void rotate(const Options& options, const std::function<void(Keyring&)>& step) {
  Store store(options.device);
  Keyring keyring = store.get();
  try {
    step(keyring);
  } catch (const Error& error) {
    if (options.device.empty()) throw;
    throw Error("{}\nKeep '--device {}' in each command.", error.what(), options.device);
  }
  store.update(keyring);
  store.describe().print(options.json);
}

void add_key(const Options& options) {
  const Keyring input = read_input();
  if (input.stage != Keyring::kOnly) {
    throw Error("the input has two keys; pass that of 'sdr-rdma key new', or use 'key import'");
  }
  rotate(options, [&](Keyring& keyring) { keyring.add(input.secrets[0]); });
}

void use_key(const Options& options) {
  rotate(options, [&](Keyring& keyring) { keyring.use(options.fingerprint); });
}

void retire_key(const Options& options) {
  rotate(options, [&](Keyring& keyring) { keyring.retire(options.fingerprint); });
}

void show_keys(const Options& options) { Store(options.device).describe().print(options.json); }

void remove_key(const Options& options) {
  if (options.device.empty()) throw UsageError("remove needs --device; a host always has a key");
  Store store(options.device);
  store.remove();
  store.describe().print(options.json);
}

}  // namespace

void add_key_commands(Command& root) {
  const auto options = std::make_shared<Options>();
  Command key = root.subcommand("key", "Share, rotate and show the key that encrypts packets");
  const auto add = [&](const char* name, const char* help, void (*work)(const Options&)) {
    Command command = key.subcommand(name, help);
    command
        .option({"-d,--device", "NAME", "This device's own key; its address will do for NAME",
                 [=](const std::string& text) {
                   if (!is_address(text)) check_device_name(text);
                   options->device = text;
                 }})
        .action([=](bool json) {
          if (geteuid() != 0) throw system_error("reach the keys", EPERM);
          if (is_address(options->device)) options->device = device_at(options->device);
          options->json = json;
          work(*options);
          return 0;
        });
    return command;
  };
  const Command::Option fingerprint{
      "fingerprint", "FINGERPRINT", "The key that is meant", [=](const std::string& text) {
        options->fingerprint = lower(trim(text));
        if (options->fingerprint.size() != 2 * std::size_t{SDR_GENL_FINGERPRINT_BYTES} ||
            !is_hex(options->fingerprint)) {
          throw Error("expected 16 hexadecimal digits, as 'sdr-rdma key show' prints");
        }
      }};
  add("export", "Print the key, and save it first if there is no file", export_key);
  add("import", "Replace the key with that on standard input", import_key);
  add("new", "Print a new key for a rotation, and change nothing", new_key);
  add("add", "First pass: accept the key on standard input too", add_key);
  add("use", "Second pass: send with the added key", use_key).option(fingerprint);
  add("retire", "Third pass: drop the key that is not in use", retire_key).option(fingerprint);
  add("show", "Show the fingerprints in the file and in the module", show_keys);
  add("remove", "Return a device to the host's key", remove_key);
}

}  // namespace sdr
