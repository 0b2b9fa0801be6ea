#pragma once

#include <string>
#include <string_view>

namespace tw::http {

// Turns a program's output into HTML, line by line. Colours and bold become the classes of web/static/log.css
// and carry over to later lines; other escape sequences are dropped.
class TerminalText {
 public:
  // Marks each place that has `highlight`, in any ASCII letter case.
  explicit TerminalText(std::string_view highlight = {});

  std::string html(std::string_view line);

 private:
  void apply_style(std::string_view codes);
  void append_styled(std::string& html, std::string_view text) const;

  std::string highlight_;
  int colour_ = -1;  // 0 to 7; negative for the default.
  bool bold_ = false;
};

// What a terminal would be left showing of a line that overwrites itself with carriage returns.
std::string_view last_overwrite(std::string_view line);

}  // namespace tw::http
