// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The tools' view of CLI11, which is slow to compile and so is included in one file only.
#pragma once

#include <functional>
#include <string>

namespace CLI {
class App;
}

namespace sdr {

class Command {
 public:
  // Takes one argument's text, and throws an Error if it is bad.
  using Parser = std::function<void(const std::string&)>;
  // Does the command's work and returns the exit status.
  using Action = std::function<int(bool json)>;

  struct Option {
    // "-s,--size", or a bare word for a positional argument.
    std::string names;
    // What --help calls the argument.
    std::string argument;
    std::string help;
    Parser parse;
    bool required = false;
  };

  // The whole of a tool's main(). Exits with 1 after an error, and with 2 after bad usage.
  static int main(int argc, char** argv, const std::string& name, const std::string& help,
                  const std::function<void(Command&)>& describe);

  Command subcommand(const std::string& name, const std::string& help);
  Command& option(const Option& option);
  Command& flag(const std::string& names, const std::string& help, bool& value);
  void action(const Action& action);

 private:
  struct Choice;

  Command(CLI::App& app, Choice& choice);

  CLI::App& app_;
  Choice& choice_;
};

// A Parser that keeps the text. It refuses an empty one, such as a shell's unset variable, which
// would pass for no argument.
Command::Parser store(std::string& value);

}  // namespace sdr
