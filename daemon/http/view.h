#pragma once

#include <concepts>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tw::http {

// The values that a template shows: View{{"name", "linux"}, {"builds", View::list(builds, describe)}}.
// An empty text, an empty optional and an empty list are false in a section. Zero is true.
// It hides the template library, whose header is slow to compile.
class View {
 public:
  struct Field;

  View() : View(false) {}
  View(std::initializer_list<Field> fields);
  View(std::string_view text);
  View(const std::string& text) : View(std::string_view(text)) {}
  View(const char* text) : View(std::string_view(text)) {}
  View(bool truth);
  template <std::integral Number>
  View(Number number) : View(std::to_string(number)) {}
  template <typename T>
  View(const std::optional<T>& value) : View(value ? View(*value) : View()) {}

  View(const View& other);
  View(View&& other) noexcept;
  View& operator=(View&& other) noexcept;
  ~View();

  static View list();
  // Each item as `describe` shows it.
  template <typename Items, typename Describe>
  static View list(Items&& items, Describe describe) {
    View views = list();
    for (const auto& item : items) views.push(describe(item));
    return views;
  }

  View& set(std::string_view name, View value);  // On fields.
  void push(View item);                          // On a list.

  // Fills in web/templates/NAME.mustache. Its {{> partials}} are the files of those names.
  // {{text}} is escaped for HTML and made valid UTF-8.
  std::string render(std::string_view template_name) const;

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

struct View::Field {
  std::string_view name;
  mutable View value;  // So that it can be moved out of an initializer list.
};

// Text as it may stand in an element or a quoted attribute.
std::string html_text(std::string_view text);

}  // namespace tw::http
