#include "select/ninja_text.h"

#include "base/text.h"
#include "model/source_files.h"

namespace tw::select {

std::string unquote_path(std::string_view line) {
  if (line.size() < 2 || !line.starts_with('\'') || !line.ends_with('\'')) return std::string(line);
  return replace_all(line.substr(1, line.size() - 2), R"('\'')", "'");
}

std::vector<std::string> depfile_inputs(std::string_view text) {
  std::vector<std::string> inputs;
  std::string word;
  const auto end_word = [&] {
    if (!word.empty() && !word.ends_with(':')) inputs.push_back(word);
    word.clear();
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      word += text[++at];
    } else if (pair == "\\\n" || pair == "\\\r" || trim(text.substr(at, 1)).empty()) {
      end_word();
    } else {
      word += text[at];
    }
  }
  end_word();
  return inputs;
}

std::string target_of_label(std::string_view label) {
  if (!label.starts_with("//")) return std::string(label);
  const std::string target(label.substr(2));
  return contains(target, ":") ? target : target + ":" + std::string(file_name(target));
}

}  // namespace tw::select
