#include "porting/port_commits.h"

#include <fmt/format.h>

#include "porting/series.h"

namespace tw::porting {

PortOutcome port_commits(git::Repository& repository, const PortSettings& settings, const std::string& base,
                         const std::vector<std::string>& sources) {
  PortOutcome outcome{.head = base};
  const git::Author author{settings.author_name, settings.author_email, repository.commit(base).time};
  Series series(repository, settings.gn_root, base);
  for (const std::string& source : sources) {
    const port::Result result = series.port(source);
    for (const port::Finding& finding : result.findings)
      outcome.leftovers.push_back(leftover_of(source, finding));
    if (result.edits.empty()) continue;
    std::map<std::string, std::string> files;
    for (const port::FileEdit& edit : result.edits) files[edit.path] = edit.after;
    outcome.head = repository.commit_files(outcome.head, files, author,
                                           fmt::format("{}{}\n", kPortSubject, short_sha(source)));
    outcome.ports.push_back({source, outcome.head, diff_of(result.edits)});
  }
  return outcome;
}

}  // namespace tw::porting
