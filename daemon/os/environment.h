#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "os/process.h"

namespace tw::os {

// The variable's value, or an empty string.
std::string variable(const std::string& name);

// Keeps a variable that holds a secret from every process that is started from now on.
void withhold_variable(const std::string& name);

// "NAME=value" for the bot's own variables and `additions`.
std::vector<std::string> child_environment(const Environment& additions);

// Where a command in `directory` would find the program: by its path, or else on PATH.
std::optional<std::filesystem::path> find_program(const std::string& name,
                                                  const std::filesystem::path& directory = ".",
                                                  const Environment& additions = {});

}  // namespace tw::os
