#include "http/view.h"

#include <kainjow/mustache.hpp>
#include <map>

#include "base/embedded.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

namespace tw::http {
namespace {

namespace mustache = kainjow::mustache;
using Sources = std::map<std::string, std::string_view, std::less<>>;

// The library would parse a partial again at each use.
std::string with_partials(const Sources& sources, std::string_view name) {
  const auto source = sources.find(name);
  if (source == sources.end()) throw Error("there is no template " + std::string(name));
  std::string text(trim(source->second));
  for (std::size_t at = 0; (at = text.find("{{>", at)) != std::string::npos;) {
    const std::size_t end = text.find("}}", at);
    text.replace(at, end + 2 - at, with_partials(sources, trim(text.substr(at + 3, end - at - 3))));
  }
  return text;
}

// Indentation would be a third of each page.
std::string without_indentation(std::string_view text) {
  std::string result;
  for (const std::string_view line : split_lines(text)) result.append(trim(line)).push_back('\n');
  return result;
}

std::map<std::string, mustache::mustache, std::less<>> parse_templates() {
  Sources sources;
  for (const embedded::File& file : embedded::web()) {
    if (file.path.starts_with("templates/")) sources[std::filesystem::path(file.path).stem()] = file.content;
  }
  std::map<std::string, mustache::mustache, std::less<>> templates;
  for (const auto& [name, source] : sources) {
    mustache::mustache parsed(without_indentation(with_partials(sources, name)));
    if (!parsed.is_valid()) throw Error("the template " + name + " is wrong: " + parsed.error_message());
    parsed.set_custom_escape(html_text);
    templates.emplace(name, std::move(parsed));
  }
  return templates;
}

}  // namespace

struct View::Data {
  mustache::data value;
};

View::View(std::initializer_list<Field> fields) : data_(std::make_unique<Data>()) {
  for (const Field& field : fields) set(field.name, std::move(field.value));
}

View::View(std::string_view text)
    : data_(new Data{text.empty() ? mustache::data(false) : mustache::data(std::string(text))}) {}
View::View(bool truth) : data_(new Data{truth}) {}
View::View(const View& other) : data_(std::make_unique<Data>(*other.data_)) {}
View::View(View&& other) noexcept = default;
View& View::operator=(View&& other) noexcept = default;
View::~View() = default;

View View::list() {
  View view;
  view.data_->value = mustache::data::type::list;
  return view;
}

View& View::set(std::string_view name, View value) {
  data_->value[std::string(name)] = std::move(value.data_->value);
  return *this;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the library can only copy.
void View::push(View item) { data_->value.push_back(item.data_->value); }

std::string View::render(std::string_view template_name) const {
  static auto templates = parse_templates();
  const auto found = templates.find(template_name);
  if (found == templates.end()) throw Error("there is no template " + std::string(template_name));
  std::string text;
  const mustache::mustache::render_handler append = [&text](const std::string& piece) { text += piece; };
  found->second.render(data_->value, append);
  return text;
}

std::string html_text(std::string_view text) { return escape_html(valid_utf8(text)); }

}  // namespace tw::http
