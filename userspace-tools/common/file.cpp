// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "common/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "common/error.h"
#include "common/text.h"

namespace sdr {

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool has_entry(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0;
}

std::string read_up_to(int fd, std::size_t max_bytes, const std::string& name) {
  std::string text;
  std::array<char, 4096> buffer;
  while (const auto count =
             read(fd, buffer.data(), std::min(buffer.size(), max_bytes - text.size()))) {
    if (count < 0) throw system_error("read " + name);
    text.append(buffer.data(), count);
  }
  return text;
}

std::string read_file(const std::string& path) {
  constexpr std::size_t kMaxBytes = 1 << 20;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw system_error("read " + path);
  std::string text = read_up_to(file.get(), kMaxBytes + 1, path);
  if (text.size() > kMaxBytes) throw system_error("read " + path, EFBIG);
  return text;
}

std::optional<std::string> read_attribute(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> buffer;
  const auto count = file ? read(file.get(), buffer.data(), buffer.size()) : -1;
  if (count < 0) return std::nullopt;
  return std::string(trim(std::string_view(buffer.data(), count)));
}

int write_attribute(const std::string& path, const std::string& value) {
  // The newline lets an empty value reach the kernel.
  const std::string line = value + '\n';
  const Descriptor file(open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  return file && write(file.get(), line.data(), line.size()) >= 0 ? 0 : errno;
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  std::sort(names.begin(), names.end(), [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return names;
}

}  // namespace sdr
