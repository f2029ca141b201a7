// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// File descriptors, and the small text files of sysfs.
#pragma once

#include <unistd.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sdr {

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

bool exists(const std::string& path);
// Also true of a link that leads nowhere.
bool has_entry(const std::string& path);

// Stops at the end, or after `max_bytes`. An Error calls the source `name`.
std::string read_up_to(int fd, std::size_t max_bytes, const std::string& name);

// The contents, of at most 1 MiB.
std::string read_file(const std::string& path);

// The contents without surrounding space, or nothing if they cannot be read.
std::optional<std::string> read_attribute(const std::string& path);

// Returns 0, or the errno with which the kernel refused.
int write_attribute(const std::string& path, const std::string& value);

// The names in a folder, with numbers in numerical order; none if it cannot be read.
std::vector<std::string> list_folder(const std::string& path);

}  // namespace sdr
