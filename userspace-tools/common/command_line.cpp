// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "common/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "common/error.h"

namespace sdr {

struct Command::Choice {
  Action action;
  bool json = false;
};

Command::Command(CLI::App& app, Choice& choice) : app_(app), choice_(choice) {
  flag("-j,--json", "Print JSON", choice.json);
}

Command Command::subcommand(const std::string& name, const std::string& help) {
  app_.require_subcommand(0, 1);
  return {*app_.add_subcommand(name, help), choice_};
}

Command& Command::option(const Option& option) {
  const auto parse = [option](const CLI::results_t& texts) {
    try {
      option.parse(texts.front());
    } catch (const Error& error) {
      throw CLI::ValidationError(option.names.substr(option.names.rfind(',') + 1), error.what());
    }
    return true;
  };
  app_.add_option(option.names, CLI::callback_t(parse), option.help)
      ->type_name(option.argument)
      ->required(option.required);
  return *this;
}

Command& Command::flag(const std::string& names, const std::string& help, bool& value) {
  app_.add_flag_callback(
      names, [&value] { value = true; }, help);
  return *this;
}

void Command::action(const Action& action) {
  app_.callback([&choice = choice_, action] { choice.action = action; });
}

int Command::main(int argc, char** argv, const std::string& name, const std::string& help,
                  const std::function<void(Command&)>& describe) {
  CLI::App app(help, name);
  Choice choice;
  const auto bad_usage = [&](const std::exception& error) {
    fmt::print(stderr, "{0}: {1}\nSee '{0} --help'.\n", name, error.what());
    return 2;
  };
  try {
    app.set_version_flag("-V,--version", name + " " SDR_VERSION);
    Command root(app, choice);
    describe(root);
    app.parse(argc, argv);
    if (choice.action) return choice.action(choice.json);
    fmt::print(stderr, "{}", app.help());
    return 2;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return bad_usage(error);
  } catch (const UsageError& error) {
    return bad_usage(error);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", name, error.what());
    return 1;
  }
}

Command::Parser store(std::string& value) {
  return [&value](const std::string& text) {
    if (text.empty()) throw Error("the argument is empty");
    value = text;
  };
}

}  // namespace sdr
