// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/key_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>

#include "common/encoding.h"
#include "sdr-rdma/token.h"

namespace sdr {
namespace {

constexpr char kLockPath[] = "/run/sdr-rdma.lock";

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

std::string name_in_folder(const std::string& path) { return path.substr(path.rfind('/') + 1); }

void sync_folder_of(const std::string& path) {
  const Descriptor folder(open(folder_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || fsync(folder.get()) != 0) throw system_error("write " + folder_of(path));
}

std::string import_command(const std::string& path) {
  const bool own = folder_of(path) == kDeviceKeyFolder;
  return "sudo sdr-rdma key import" + (own ? " --device " + shell_word(name_in_folder(path)) : "");
}

}  // namespace

std::string key_path(const std::string& device) {
  return device.empty() ? kKeyPath : fmt::format("{}/{}", kDeviceKeyFolder, device);
}

std::optional<Keyring> read_key_file(const std::string& path, uid_t owner) {
  const auto refused = [&](const std::string& cause, const std::string& remedy) {
    return RefusedKeyFile("{} is refused: {}\n{}", path, cause, remedy);
  };
  const auto mend = [&](const char* command) {
    return fmt::format(
        "Run 'sudo {} {} && sudo sdr-rdma apply'. If others may have read the key, rotate it.",
        command, shell_word(path));
  };
  const std::string replace = fmt::format(
      "Pipe a peer's 'sudo sdr-rdma key export' into '{}'. For a new key, delete the file and "
      "export here.",
      import_command(path));
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) {
    if (errno == ENOENT) return std::nullopt;
    throw system_error("read " + path);
  }
  if (!S_ISREG(status.st_mode)) throw refused("it is not a regular file", "Remove it. " + replace);
  if (status.st_uid != owner) throw refused("it does not belong to root", mend("chown root"));
  if (status.st_mode & (S_IRWXG | S_IRWXO)) {
    throw refused(fmt::format("others have access to it (mode {:o})", status.st_mode & ACCESSPERMS),
                  mend("chmod 600"));
  }
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file) throw system_error("read " + path);
  const std::string bytes = read_up_to(file.get(), kMaxTokenBytes + 1, path);
  try {
    return parse_token(bytes);
  } catch (const Error& error) {
    throw refused(error.what(), replace);
  }
}

void write_key_file(const std::string& path, const Keyring& keyring) {
  const std::string folder = folder_of(path);
  if (mkdir(folder.c_str(), S_IRWXU) == 0) sync_folder_of(folder);
  // No device's name starts with a dot.
  const std::string draft = fmt::format("{}/.{}.new", folder, name_in_folder(path));
  const std::string text = format_token(keyring);
  unlink(draft.c_str());
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) throw system_error("write " + path);
  // A short write sets no errno.
  errno = ENOSPC;
  if (write(file.get(), text.data(), text.size()) != std::ssize(text) || fsync(file.get()) != 0 ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    const int error = errno;
    unlink(draft.c_str());
    throw system_error("write " + path, error);
  }
  sync_folder_of(path);
}

void remove_key_file(const std::string& path) {
  if (unlink(path.c_str()) == 0) return sync_folder_of(path);
  if (errno != ENOENT) throw system_error("remove " + path);
}

// Only root can open the file, so nobody else can hold up a boot with it.
Descriptor lock_keys() {
  Descriptor file(open(kLockPath, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file || flock(file.get(), LOCK_EX) != 0)
    throw system_error(std::string("lock ") + kLockPath);
  return file;
}

}  // namespace sdr
