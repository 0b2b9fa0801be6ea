#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tw {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string join(std::span<const std::string> parts, std::string_view separator);

// The pieces between separators, empty ones included. They point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

// Lines without their LF or CRLF. They point into `text`.
std::vector<std::string_view> split_lines(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The whole of `text` as a decimal number.
std::optional<std::int64_t> parse_integer(std::string_view text);

// At most `max_bytes`, cut between UTF-8 characters and ended with "..." when cut.
std::string truncate(std::string_view text, std::size_t max_bytes);

// Control characters but for tab and line feed become "?", so that foreign text can't drive a terminal.
std::string printable(std::string_view text);

std::string escape_html(std::string_view text);

// Percent-encodes all but unreserved characters and those in `keep`.
std::string escape_url(std::string_view text, std::string_view keep = {});

// As a person would type it into a POSIX shell.
std::string shell_quote(std::string_view argument);
std::string shell_command(std::span<const std::string> arguments);

// "1 commit", "2 commits".
std::string count_of(std::size_t count, std::string_view noun);

// "812 B", "10.7 MB".
std::string format_size(std::uint64_t bytes);

// The candidate with the least edit distance from `word`, ignoring case; empty when there are none.
std::string nearest(std::string_view word, std::span<const std::string> candidates);

// Drops the user name and password from each URL in `text`.
std::string without_credentials(std::string_view text);

}  // namespace tw
