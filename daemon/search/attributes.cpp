#include "search/attributes.h"

#include <re2/re2.h>

#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace tw::search {
namespace {

std::shared_ptr<const RE2> compile_glob(std::string_view glob) {
  std::string regex = contains(glob, "/") ? "(?s)" : "(?s)(?:.*/)?";
  if (glob.starts_with('/')) glob.remove_prefix(1);
  for (std::size_t at = 0; at < glob.size(); ++at) {
    const std::string_view rest = glob.substr(at);
    const bool starts_name = at == 0 || glob[at - 1] == '/';
    if (starts_name && (rest == "**" || rest.starts_with("**/"))) {
      regex += rest == "**" ? ".*" : "(?:.*/)?";
      at += 2;
    } else if (rest.front() == '*' || rest.front() == '?') {
      regex += rest.front() == '*' ? "[^/]*" : "[^/]";
    } else if (const std::size_t end = rest.find(']', 2);
               rest.front() == '[' && end != std::string_view::npos) {
      regex += replace_all(rest.substr(0, end + 1), "[!", "[^");
      at += end;
    } else {
      if (rest.front() == '\\' && rest.size() > 1) ++at;
      regex += RE2::QuoteMeta({&glob[at], 1});
    }
  }
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);  // Like git, take a wrong pattern for one that matches nothing.
  return std::make_shared<const RE2>(regex, options);
}

}  // namespace

Declared Attributes::of(const std::string& path) {
  Declared declared = Declared::Nothing;
  std::size_t folder_end = 0;
  do {
    for (const Rule& rule : rules_in(path.substr(0, folder_end))) {
      if (RE2::FullMatch(path.substr(folder_end), *rule.pattern)) declared = rule.declared;
    }
    folder_end = path.find('/', folder_end) + 1;
  } while (folder_end != 0);
  return declared;
}

const std::vector<Attributes::Rule>& Attributes::rules_in(const std::string& folder) {
  const auto [known, is_new] = rules_.try_emplace(folder);
  std::vector<Rule>& rules = known->second;
  if (!is_new) return rules;
  std::string text;
  try {
    text = repository_.read_file(revision_, folder + ".gitattributes").value_or("");
  } catch (const Error&) {
    return rules;  // The indexer warns of it, as of any file that it can't read.
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  text = replace_all(text, "\t", " ");
  for (std::string_view line : split_lines(text)) {
    line = trim(line);
    if (line.starts_with('#') || line.starts_with('!')) continue;
    const bool quoted = line.starts_with('"');
    if (quoted) line.remove_prefix(1);
    const std::string_view pattern = line.substr(0, line.find(quoted ? '"' : ' '));
    std::optional<Declared> declared;
    for (const std::string_view attribute : split(line.substr(pattern.size()), ' ')) {
      if (const auto found = shorthands_.find(attribute); found != shorthands_.end())
        declared = found->second;
      if (attribute.starts_with("diff=")) declared = Declared::Nothing;
    }
    if (!declared) continue;
    if (!pattern.starts_with("[attr]")) {
      rules.push_back({compile_glob(pattern), *declared});
    } else if (folder.empty()) {
      shorthands_[std::string(pattern.substr(6))] = *declared;
    }
  }
  return rules;
}

}  // namespace tw::search
