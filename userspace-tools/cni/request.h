// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A runtime's request, from the environment and standard input. A malformed one is a Failure.
#pragma once

#include <array>
#include <nlohmann/json.hpp>
#include <string>

#include "cni/attachment.h"

namespace sdr::cni {

using Json = nlohmann::json;

// Oldest first. Before these, plugins could not be chained.
inline constexpr std::array<std::string_view, 5> kVersions{"0.3.0", "0.3.1", "0.4.0", "1.0.0",
                                                           "1.1.0"};

enum class Operation { kAdd, kDel, kCheck, kStatus, kGc, kVersion };

// Any bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& value);

Operation read_operation();
Json read_config(Operation operation);
// The configuration's, which for VERSION need not be one of kVersions.
std::string version_of(const Json& config, Operation operation);

// Checks the rest of the request. STATUS and GC have no attachment, and get an empty one.
Attachment read_attachment(const Json& config, Operation operation);

}  // namespace sdr::cni
