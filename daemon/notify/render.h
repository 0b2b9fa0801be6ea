#pragma once

#include <string>

#include "notify/message.h"

namespace tw::notify {

// How one format writes each part of a message. `quote` and `code` get the foreign text.
struct Markup {
  std::string (*bold)(const std::string& text);
  std::string (*link)(const std::string& label, const std::string& url);
  std::string (*quote)(const std::string& text);
  std::string (*code)(const std::string& lines);
  std::string_view line_break = "\n";
};

// The fullest form of the message that is at most `max_bytes` long, with every mention in it broken up.
std::string to_chat(const Message& message, const Markup& markup, std::size_t max_bytes);

// Puts a space of no width into "@everyone", "<@U1>", "<users/all>", "<https://a|b>" and the like.
std::string without_mentions(std::string text);

// Markdown's `span` and fenced block, which the text can't end.
std::string backtick_span(const std::string& text);
std::string backtick_block(const std::string& lines);

std::string to_plain_text(const Message& message);
// A whole page, with its styles inline as mail readers need them.
std::string to_html(const Message& message);

}  // namespace tw::notify
