#include "os/environment.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <set>

#include "base/text.h"

namespace tw::os {
namespace {

std::mutex withheld_mutex;
std::set<std::string> withheld;

}  // namespace

std::string variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

void withhold_variable(const std::string& name) {
  // Otherwise a build could read it from /proc/PID/environ of the bot.
  prctl(PR_SET_DUMPABLE, 0);
  const std::scoped_lock lock(withheld_mutex);
  withheld.insert(name);
}

std::vector<std::string> child_environment(const Environment& additions) {
  std::vector<std::string> entries;
  const std::scoped_lock lock(withheld_mutex);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(split(*entry, '=').front());
    if (!withheld.contains(name) && !additions.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : additions) entries.push_back(name + "=" + value);
  return entries;
}

std::optional<std::filesystem::path> find_program(const std::string& name,
                                                  const std::filesystem::path& directory,
                                                  const Environment& additions) {
  const std::filesystem::path base = std::filesystem::absolute(directory);
  if (contains(name, "/")) return base / name;
  const std::string search_path = additions.contains("PATH") ? additions.at("PATH") : variable("PATH");
  for (const std::string_view folder : split(search_path, ':')) {
    std::filesystem::path candidate = base / folder / name;
    if (access(candidate.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace tw::os
