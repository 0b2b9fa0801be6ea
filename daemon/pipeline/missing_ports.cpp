#include "pipeline/missing_ports.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "incident/ranking.h"
#include "model/source_files.h"

namespace tw::pipeline {
namespace {

constexpr std::size_t kMostFilesRead = 200;

bool is_mentioned(const git::Repository& repository, const Cause& cause, const Leftover& leftover) {
  const std::vector<std::string> names = incident::names_in(cause);
  const auto in_headline = [&](const std::string& file) {
    return !is_build_file(file) && contains(cause.headline, file_name(file));
  };
  if (std::ranges::any_of(leftover.files, in_headline)) return true;
  if (cause.kind != CauseKind::Link) return false;
  // A new library's leftover names only its CMakeLists.txt, so look at all that the commit has added.
  std::size_t read = 0;
  for (const git::Change& change : repository.changes_in(repository.commit(leftover.source))) {
    if (!change.old_id.empty() || change.type != git::Change::Type::File || ++read > kMostFilesRead) continue;
    const std::string text = repository.read_blob(change.new_id);
    if (std::ranges::any_of(names, [&](const std::string& name) { return contains(text, name); }))
      return true;
  }
  return false;
}

}  // namespace

std::string missing_port(const git::Repository& repository, const Build& build, const Cause& cause,
                         const std::function<bool(const std::string&)>& is_suspect) {
  if (cause.kind == CauseKind::Machine || cause.kind == CauseKind::Timeout) return "";
  auto found = std::ranges::find_if(
      build.leftovers, [&](const Leftover& each) { return is_mentioned(repository, cause, each); });
  if (found == build.leftovers.end())
    found = std::ranges::find_if(build.leftovers, is_suspect, &Leftover::source);
  if (found == build.leftovers.end()) return "";
  return fmt::format("{} needs a port to GN by hand: {} ({})", short_sha(found->source), found->reason,
                     truncate(join(found->files, ", "), 300));
}

}  // namespace tw::pipeline
