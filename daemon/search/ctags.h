#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"

namespace re2 {
class RE2;
}

namespace tw::search {

class CtagsMissing : public InputError {
 public:
  CtagsMissing();
};

// The Universal Ctags program, with none of its user's own settings.
class Ctags {
 public:
  struct Source {
    std::string name;  // From name_for().
    std::string text;
  };

  // Throws CtagsMissing.
  Ctags();

  // What of the path tells the file's language, as a harmless file name; empty if Ctags has no parser for it.
  std::string name_for(std::string_view path) const;

  // For each source, its definitions in the form of Document::definitions. A file on which Ctags fails has
  // none, and a warning is logged. `on_tick` may throw to end the work.
  std::vector<std::string> definitions_in(std::span<const Source> sources,
                                          const std::function<void()>& on_tick) const;

 private:
  std::vector<std::string> command_;
  std::shared_ptr<const re2::RE2> known_names_;
};

}  // namespace tw::search
