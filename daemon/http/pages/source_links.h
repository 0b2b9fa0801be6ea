#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "config/config.h"

namespace tw::git {
class Repository;
}

namespace tw::http {

// The source view shows a longer file in parts of this many lines.
inline constexpr std::int64_t kSourceLinesOnPage = 10'000;

// Why this server shows no source, with the remedy; empty when it does.
std::string why_no_source(const config::Config& config);

std::string source_address(std::string_view revision, std::string_view path, std::int64_t line = 0);
std::string search_address(std::string_view revision, std::string_view query);

// Links what tools print to the source at one revision. Where this server lacks it, nothing is linked.
class SourceLinks {
 public:
  SourceLinks(const config::Config& config, const std::string& revision);
  ~SourceLinks();

  // The address of the root folder, or empty.
  std::string root() const;

  // The text escaped, with each file:line of the repository linked to the source view, and each name that a
  // diagnostic quotes to its refs: search.
  std::string html(std::string_view text);

 private:
  // The path from the repository's root for a file as a tool printed it, or empty.
  const std::string& locate(std::string_view printed);
  std::string locate_by_folders(const std::filesystem::path& printed) const;
  std::string locate_by_ending(const std::string& ending);

  const config::Config& config_;
  std::unique_ptr<git::Repository> repository_;
  std::string revision_;
  std::map<std::string, std::string, std::less<>> located_;
  int index_scans_ = 0;
};

}  // namespace tw::http
