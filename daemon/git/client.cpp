#include "git/client.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"

namespace tw::git {

os::Command Client::command(const std::vector<std::string>& arguments) const {
  // ssh can't prompt either: a supervised process has no terminal.
  os::Command git{
      .arguments = {"git"},
      .directory = directory_,
      .environment = {{"GIT_TERMINAL_PROMPT", "0"}, {"GCM_INTERACTIVE", "never"}, {"LC_ALL", "C"}}};
  // In a clone whose .git is damaged, git would otherwise work on a repository that holds the state folder.
  if (std::filesystem::exists(directory_ / ".git")) {
    git.environment["GIT_CEILING_DIRECTORIES"] = std::filesystem::canonical(directory_).parent_path();
  }
  git.arguments.insert(git.arguments.end(), arguments.begin(), arguments.end());
  return git;
}

os::Captured Client::attempt(const std::vector<std::string>& arguments) const {
  os::Captured result = os::capture(command(arguments), limits_);
  result.error_output = without_credentials(result.error_output);
  return result;
}

std::string Client::run(const std::vector<std::string>& arguments) const {
  os::Captured result = attempt(arguments);
  if (result.succeeded()) return std::move(result.output);
  const std::string_view said = result.exit_code ? trim(result.error_output) : "";
  throw Error(fmt::format("git {} failed: {}", arguments.front(),
                          said.empty() ? result.reason : truncate(said, 1500)));
}

}  // namespace tw::git
