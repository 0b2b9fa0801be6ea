#include "notify/render.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/text.h"

namespace tw::notify {
namespace {

constexpr std::string_view kNoWidth = "\u200B";

std::string chat_item(const Item& item, const Markup& markup) {
  std::string label = item.url.empty() ? item.label : markup.link(item.label, item.url);
  if (item.text.empty()) return label;
  return (label.empty() ? "" : label + " ") + markup.quote(without_mentions(item.text));
}

std::string chat_text(const Message& message, const Markup& markup) {
  std::vector<std::string> lines = {markup.bold(fmt::format("[{}] {}", message.builder, message.title))};
  if (!message.headline.empty()) lines.front() += " " + markup.quote(without_mentions(message.headline));
  lines.push_back(message.lead);
  for (const Section& section : message.sections) {
    if (!section.heading.empty()) lines.push_back(markup.bold(section.heading));
    for (const Item& item : section.items) lines.push_back(chat_item(item, markup));
    if (section.more_items > 0) lines.push_back(fmt::format("and {} more", section.more_items));
    if (!section.code.empty()) lines.push_back(markup.code(without_mentions(section.code)));
  }
  std::vector<std::string> links;
  links.reserve(message.links.size());
  for (const Item& link : message.links) links.push_back(chat_item(link, markup));
  if (!links.empty()) lines.push_back(join(links, " \u00B7 "));
  return join(lines, markup.line_break);
}

std::string wrapped(std::string_view paragraph) {
  constexpr std::size_t kWidth = 76;
  std::string text;
  std::size_t column = 0;
  for (const std::string_view word : split(paragraph, ' ')) {
    const bool fits = column + 1 + word.size() <= kWidth;
    if (column > 0) text += fits ? ' ' : '\n';
    column = (fits && column > 0 ? column + 1 : 0) + word.size();
    text += word;
  }
  return text + "\n";
}

std::string plain_section(const Section& section) {
  const std::string indent = section.heading.empty() ? "" : "  ";
  std::string text = section.heading.empty() ? "\n" : fmt::format("\n{}:\n", section.heading);
  for (const Item& item : section.items) {
    text += fmt::format("{}{}\n", indent, trim(item.label + " " + item.text));
    if (!item.note.empty()) text += fmt::format("{}  {}\n", indent, item.note);
    if (!item.url.empty()) text += fmt::format("{}  {}\n", indent, item.url);
  }
  if (section.more_items > 0) text += fmt::format("{}and {} more\n", indent, section.more_items);
  for (const std::string_view line : split_lines(section.code)) text += fmt::format("  {}\n", line);
  return text;
}

}  // namespace

std::string to_chat(const Message& message, const Markup& markup, std::size_t max_bytes) {
  for (int level = 0;; ++level) {
    const std::string text = chat_text(shortened(message, level), markup);
    if (text.size() <= max_bytes || level == kShortest) return truncate(text, max_bytes);
  }
}

std::string without_mentions(std::string text) {
  static const RE2 everyone("(?i)(@)(everyone|here|channel|room|all|group)");
  static const RE2 reference(R"((?i)(<)([@#!]|users/|mailto:|\w+://))");
  static const std::string apart = fmt::format("\\1{}\\2", kNoWidth);
  RE2::GlobalReplace(&text, everyone, apart);
  RE2::GlobalReplace(&text, reference, apart);
  return text;
}

// Discord reads a backslash before the closing mark as its escape.
std::string backtick_span(const std::string& text) {
  return fmt::format("`{}{}`", replace_all(text, "`", "'"), text.ends_with('\\') ? " " : "");
}

std::string backtick_block(const std::string& lines) {
  return fmt::format("```\n{}\n```", replace_all(lines, "``", fmt::format("`{0}`{0}", kNoWidth)));
}

std::string to_plain_text(const Message& message) {
  std::string text =
      message.headline.empty() ? "" : fmt::format("{}: {}\n\n", message.title, message.headline);
  text += wrapped(message.lead);
  for (const Section& section : message.sections) text += plain_section(section);
  if (!message.links.empty()) text += "\n";
  for (const Item& link : message.links) text += fmt::format("{}: {}\n", link.label, link.url);
  if (!message.footer.empty()) text += "\n-- \n" + wrapped(message.footer);
  return text;
}

}  // namespace tw::notify
