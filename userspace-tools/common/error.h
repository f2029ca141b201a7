// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The exception whose text the tools show to the user.
#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <utility>

namespace sdr {

class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Options that are each valid, but not together.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A refusal by the kernel, with its errno.
class SystemError : public Error {
 public:
  SystemError(int code, const std::string& text) : Error("{}", text), code_(code) {}

  int code() const { return code_; }

 private:
  int code_;
};

// "cannot ACTION: REASON", with a word on rights where they are the reason.
SystemError system_error(const std::string& action, int error = errno);

}  // namespace sdr
