#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"

namespace tw::cli {
namespace {

class Cli11Arguments : public Arguments {
 public:
  explicit Cli11Arguments(CLI::App& app) : app_(app) {}

  void flag(const std::string& name, bool& value, const std::string& help) override {
    app_.add_flag(name, value, help);
  }
  void required(const std::string& name, std::string& value, const std::string& help) override {
    app_.add_option(name, value, help)->required();
  }
  void optional(const std::string& name, std::string& value, const std::string& help) override {
    app_.add_option(name, value, help)->capture_default_str();
  }
  void optional(const std::string& name, std::optional<std::int64_t>& value,
                const std::string& help) override {
    const auto store = [name, &value](const std::string& text) {
      value = parse_integer(text);
      if (!value) throw InputError(name + " takes a whole number, not \"" + text + "\"");
    };
    app_.add_option_function<std::string>(name, store, help)->type_name("NUMBER");
  }
  void repeated(const std::string& name, std::vector<std::string>& values, const std::string& help) override {
    app_.add_option(name, values, help);
  }
  void footer(const std::string& text) override { app_.footer(text); }

 private:
  CLI::App& app_;
};

void refuse_unknown_command(std::string_view word) {
  std::vector<std::string> names;
  for (const CommandEntry& entry : commands()) names.push_back(entry.name);
  if (word.starts_with('-') || std::ranges::count(names, word) > 0) return;
  throw InputError("there is no command \"" + std::string(word) + "\"",
                   "did you mean \"" + nearest(word, names) + "\"? trunkwatch --help lists them all");
}

int parse_and_run(int argc, const char* const* argv) {
  CLI::App app("A build bot that names the cause of a failure and proves which commit brought it.",
               "trunkwatch");
  app.set_version_flag("--version", "trunkwatch " TRUNKWATCH_VERSION);
  app.require_subcommand(1);
  std::ranges::sort(commands(), {}, &CommandEntry::name);
  std::map<const CLI::App*, std::unique_ptr<Command>> created;
  for (const CommandEntry& entry : commands()) {
    // Declaring the arguments of all the others would take milliseconds.
    if (argc > 1 && argv[1][0] != '-' && entry.name != argv[1]) continue;
    CLI::App* subcommand = app.add_subcommand(entry.name, entry.summary);
    Cli11Arguments arguments(*subcommand);
    (created[subcommand] = entry.create())->declare(arguments);
  }
  if (argc < 2) {
    std::cerr << app.help();
    return kWrongCall;
  }
  refuse_unknown_command(argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kWrongCall;
  }
  return created.at(app.get_subcommands().front())->run();
}

}  // namespace

std::vector<CommandEntry>& commands() {
  static std::vector<CommandEntry> entries;
  return entries;
}

int dispatch(int argc, const char* const* argv) {
  try {
    return parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "trunkwatch: " << printable(error.what()) << '\n';
    return dynamic_cast<const InputError*>(&error) != nullptr ? kWrongCall : kMachineFault;
  }
}

}  // namespace tw::cli
