// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "common/record.h"

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <numeric>

#include "common/encoding.h"
#include "common/error.h"
#include "common/text.h"

namespace sdr {

struct RecordToJson {
  using Json = nlohmann::ordered_json;

  Json operator()(const auto& value) const { return value; }

  Json operator()(const std::vector<Record>& records) const {
    auto array = Json::array();
    for (const auto& record : records) array.push_back((*this)(record));
    return array;
  }

  Json operator()(const Record& record) const {
    auto object = Json::object();
    for (const auto& field : record.fields_) {
      object[field.name + field.unit] = std::visit(*this, field.value);
    }
    return object;
  }
};

Record& Record::add(const std::string& name, const char* unit, Value value, std::string text) {
  fields_.push_back({name, unit, std::move(value), std::move(text)});
  return *this;
}

Record& Record::text(const std::string& name, const std::string& value) {
  return add(name, "", value, value);
}

Record& Record::name(const std::string& name, const std::string& value) {
  std::string escaped_by_json(0x20, '\0');
  std::iota(escaped_by_json.begin(), escaped_by_json.end(), '\0');
  return add(name, "", printable(value, escaped_by_json), printable(value));
}

Record& Record::words(const std::string& name, const std::vector<std::string>& value) {
  return add(name, "", value, value.empty() ? "none" : join(value, ", "));
}

Record& Record::flag(const std::string& name, bool value) {
  return add(name, "", value, value ? "yes" : "no");
}

Record& Record::count(const std::string& name, std::uint64_t value) {
  return add(name, "", value, std::to_string(value));
}

Record& Record::number(const std::string& name, double value) {
  return add(name, "", value, fmt::format("{:.4g}", value));
}

Record& Record::fraction(const std::string& name, double value) {
  return add(name, "", value, format_fraction(value));
}

Record& Record::bytes(const std::string& name, std::uint64_t value) {
  return add(name, "_bytes", value, format_bytes(static_cast<double>(value)));
}

Record& Record::rate(const std::string& name, double bps) {
  return add(name, "_bps", bps, format_rate(bps));
}

Record& Record::duration(const std::string& name, Duration value) {
  return add(name, "_ns", std::int64_t{value.count()}, format_duration(value));
}

Record& Record::list(const std::string& name, std::vector<Record> records) {
  return add(name, "", std::move(records), "");
}

// A nested block's first field is its heading, and the others are indented below it.
std::string Record::as_text(std::size_t indent) const {
  std::string text;
  if (layout_ == Layout::kRow) {
    std::vector<std::string> cells;
    for (const auto& field : fields_) cells.push_back(field.name + ' ' + field.text);
    return std::string(indent > 0 ? indent - 2 : 0, ' ') + join(cells, "  ") + '\n';
  }
  for (const auto& field : fields_) {
    if (const auto* records = std::get_if<std::vector<Record>>(&field.value)) {
      for (const auto& record : *records) {
        if (indent == 0 && !text.empty() && record.layout_ == Layout::kBlock) text += '\n';
        text += record.as_text(indent + 2);
      }
      continue;
    }
    std::string label = field.name;
    std::replace(label.begin(), label.end(), '_', ' ');
    const bool heading = indent > 0 && &field == fields_.data();
    text += std::string(heading ? indent - 2 : indent, ' ') + label + ": " + field.text + '\n';
  }
  return text;
}

std::string Record::as_json() const {
  return RecordToJson{}(*this).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void Record::print(bool json) const { sdr::print(json ? as_json() + '\n' : as_text()); }

void print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw system_error("write the output");
  }
}

}  // namespace sdr
