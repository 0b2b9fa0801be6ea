#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "git/repository.h"

namespace re2 {
class RE2;
}

namespace tw::search {

// What a file's "diff" attribute says it is.
enum class Declared { Nothing, Text, Binary };

// git's test for a file of which nothing is declared.
inline bool looks_binary(std::string_view content) {
  return content.substr(0, 8000).find('\0') != std::string_view::npos;
}

// The .gitattributes files of one revision. libgit2 would let those of the work tree overrule them.
class Attributes {
 public:
  Attributes(const git::Repository& repository, std::string revision)
      : repository_(repository), revision_(std::move(revision)) {}

  Declared of(const std::string& path);

 private:
  struct Rule {
    std::shared_ptr<const re2::RE2> pattern;  // For paths from the rule's folder.
    Declared declared = Declared::Nothing;
  };

  // `folder` is empty or ends with a slash.
  const std::vector<Rule>& rules_in(const std::string& folder);

  const git::Repository& repository_;
  std::string revision_;
  std::map<std::string, std::vector<Rule>> rules_;
  std::map<std::string, Declared, std::less<>> shorthands_ = {{"binary", Declared::Binary},
                                                              {"-diff", Declared::Binary},
                                                              {"diff", Declared::Text},
                                                              {"!diff", Declared::Nothing}};
};

}  // namespace tw::search
