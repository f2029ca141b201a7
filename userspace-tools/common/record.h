// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What a tool has to say, built once and then printed for people or as JSON. A JSON key is the
// field's name with its unit as a suffix, and its value is a plain number in that unit.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "common/units.h"

namespace sdr {

class Record {
 public:
  // A block gives each field a line. A row has them all on one, for grep.
  enum class Layout { kBlock, kRow };
  using Value = std::variant<bool, std::uint64_t, std::int64_t, double, std::string,
                             std::vector<std::string>, std::vector<Record>>;

  explicit Record(Layout layout = Layout::kBlock) : layout_(layout) {}

  Record& text(const std::string& name, const std::string& value);
  // Of a device, an interface or a namespace, which may hold any bytes. See printable().
  Record& name(const std::string& name, const std::string& value);
  Record& words(const std::string& name, const std::vector<std::string>& value);
  Record& flag(const std::string& name, bool value);
  Record& count(const std::string& name, std::uint64_t value);
  Record& number(const std::string& name, double value);
  Record& fraction(const std::string& name, double value);
  Record& bytes(const std::string& name, std::uint64_t value);
  Record& rate(const std::string& name, double bps);
  Record& duration(const std::string& name, Duration value);
  Record& list(const std::string& name, std::vector<Record> records);

  std::string as_text(std::size_t indent = 0) const;
  // On one line.
  std::string as_json() const;
  void print(bool json) const;

 private:
  struct Field {
    std::string name;
    std::string unit;
    Value value;
    std::string text;
  };
  friend struct RecordToJson;

  Record& add(const std::string& name, const char* unit, Value value, std::string text);

  Layout layout_;
  std::vector<Field> fields_;
};

// To the standard output, or throws an Error.
void print(const std::string& text);

}  // namespace sdr
