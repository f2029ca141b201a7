// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The errors that a CNI plugin reports to the runtime.
#pragma once

#include "common/error.h"

namespace sdr::cni {

// The specification defines those below 100.
enum class Code {
  kIncompatibleVersion = 1,
  kInvalidVariable = 4,
  kIoFailure = 5,
  kUndecodable = 6,
  kInvalidConfig = 7,
  kTryAgain = 11,
  kNotAvailable = 50,
  kDeviceFailure = 100,
  kOtherDeviceChosen = 101,
};

class Failure : public Error {
 public:
  template <typename... Args>
  Failure(Code code, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), code_(code) {}

  Code code() const { return code_; }

 private:
  Code code_;
};

}  // namespace sdr::cni
