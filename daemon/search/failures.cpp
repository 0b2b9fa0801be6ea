#include "search/failures.h"

namespace tw::search {

std::function<bool(std::string_view, std::string_view)> failure_filter(const Query& query,
                                                                       const Watcher& watcher) {
  if (query.uses(Field::Defs))
    throw InputError("defs: is only for source", "use full:, refs: or path: for failures");
  return [&query, &watcher](std::string_view files, std::string_view text) {
    watcher(kSearching, 0, 0);
    return matches({.path = files, .text = text}, query);
  };
}

std::vector<Line> failure_lines(const PastFailure& failure, const Query& query) {
  const std::string_view below = std::string_view(failure.text).substr(failure.headline.size() + 1);
  return preview({.text = below}, query).lines;
}

}  // namespace tw::search
