#pragma once

#include <string>
#include <vector>

// The manual page and the shells' completions, made from what the commands declare.
namespace tw::cli {

struct ArgumentHelp {
  std::string placeholder;           // For one that is given by position.
  std::vector<std::string> options;  // With their dashes.
  std::string help;
  bool takes_value = true;
  bool required = false;
  bool repeated = false;
};

struct CommandHelp {
  std::string name;
  std::string summary;
  std::string footer;
  std::vector<ArgumentHelp> arguments;
};

std::vector<CommandHelp> describe_commands();

}  // namespace tw::cli
