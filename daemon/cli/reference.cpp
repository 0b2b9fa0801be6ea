#include "cli/reference.h"

#include "base/text.h"
#include "cli/command.h"

namespace tw::cli {
namespace {

class Recorder : public Arguments {
 public:
  explicit Recorder(CommandHelp& command) : command_(command) {}

  void flag(const std::string& name, bool& /*value*/, const std::string& help) override {
    add(name, help).takes_value = false;
  }
  void required(const std::string& name, std::string& /*value*/, const std::string& help) override {
    add(name, help).required = true;
  }
  void optional(const std::string& name, std::string& value, const std::string& help) override {
    add(name, value.empty() ? help : help + " (default: " + value + ")");
  }
  void optional(const std::string& name, std::optional<std::int64_t>& /*value*/,
                const std::string& help) override {
    add(name, help);
  }
  void repeated(const std::string& name, std::vector<std::string>& /*values*/,
                const std::string& help) override {
    add(name, help).repeated = true;
  }
  void footer(const std::string& text) override { command_.footer = text; }

 private:
  ArgumentHelp& add(const std::string& names, const std::string& help) {
    ArgumentHelp& argument = command_.arguments.emplace_back(ArgumentHelp{.help = help});
    for (const std::string_view name : split(names, ',')) {
      (name.starts_with('-') ? argument.options.emplace_back() : argument.placeholder) = name;
    }
    return argument;
  }

  CommandHelp& command_;
};

}  // namespace

std::vector<CommandHelp> describe_commands() {
  std::vector<CommandHelp> described;
  for (const CommandEntry& entry : commands()) {
    Recorder recorder(described.emplace_back(CommandHelp{entry.name, entry.summary}));
    entry.create()->declare(recorder);
  }
  return described;
}

}  // namespace tw::cli
