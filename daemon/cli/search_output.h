#pragma once

#include <string>

#include "model/past_failure.h"
#include "search/log_grep.h"
#include "search/source_search.h"

// The results of `search` as text on standard output; in colour on a terminal.
namespace tw::cli {

void print_warnings(const std::vector<std::string>& warnings);  // On standard error.
void print_paths(const std::vector<std::string>& paths);
void print_results(const search::Results& results);
void print_lines_matching(const std::string& query, const search::FileResult& file);
void print_failures(const search::Query& query, const PastFailures& failures);
void print_log_matches(const search::LogMatches& matches);

}  // namespace tw::cli
