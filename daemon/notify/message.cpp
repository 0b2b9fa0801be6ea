#include "notify/message.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace tw::notify {
namespace {

struct Room {
  std::size_t line_bytes;
  std::size_t items;
  std::size_t code_bytes;
  std::size_t code_lines;
};
constexpr Room kMail = {500, 50, 6000, 60};
constexpr std::array<Room, kShortest> kChat = {
    {{300, 5, 1400, 16}, {200, 3, 700, 10}, {150, 2, 350, 6}, {100, 1, 150, 3}}};

// Controls, and the marks that break a line or turn the direction of writing.
constexpr std::string_view kInvisible = R"([\p{Cc}\p{Zl}\p{Zp}\x{202A}-\x{202E}\x{2066}-\x{2069}])";

std::string without_invisible(std::string_view text) {
  static const RE2 invisible(kInvisible);
  std::string result = valid_utf8(text);
  RE2::GlobalReplace(&result, invisible, " ");
  return result;
}

std::string cut_code(const std::string& code, const Room& room) {
  std::vector<std::string> kept;
  std::size_t bytes = 0;
  for (const std::string_view line : split_lines(code)) {
    std::string cut = truncate(line, room.code_bytes / 2);
    bytes += cut.size() + 1;
    if (kept.size() == room.code_lines || bytes > room.code_bytes) return join(kept, "\n") + "\n...";
    kept.push_back(std::move(cut));
  }
  return join(kept, "\n");
}

void fit_section(Section& section, const Room& room) {
  if (section.items.size() > room.items && !section.heading.empty()) {
    section.more_items += section.items.size() - room.items;
    section.items.resize(room.items);
  }
  for (Item& item : section.items) {
    item.text = one_line(item.text, room.line_bytes);
    item.note = one_line(item.note, room.line_bytes);
  }
  if (!section.is_command) section.code = cut_code(section.code, room);
  if (section.is_command && section.code.size() > room.code_bytes) section.code.clear();
}

void fit_message(Message& message, const Room& room) {
  message.headline = one_line(message.headline, room.line_bytes);
  for (Section& section : message.sections) fit_section(section, room);
  std::erase_if(message.sections,
                [](const Section& each) { return each.items.empty() && each.code.empty(); });
}

// On a hub, the addresses and hashes are what a builder said they are.
void clean_item(Item& item) {
  static const RE2 web_address("(?i)^https?://");
  static const RE2 sign(R"([^\w .:-])");
  const bool is_link = RE2::PartialMatch(item.url, web_address) && item.url.size() <= 500;
  item.url = is_link ? escape_url(item.url, ":/?#[]@&+,;=%") : "";
  item.label = valid_utf8(item.label);
  RE2::GlobalReplace(&item.label, sign, "");
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Item, label, url, text, note)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Section, heading, items, more_items, code, is_command)

std::string Message::subject() const {
  return one_line(fmt::format("[{}] {}{}{}", builder, title, headline.empty() ? "" : ": ", headline), 240);
}

std::string one_line(std::string_view text, std::size_t max_bytes) {
  return truncate(trim(without_invisible(text)), max_bytes);
}

Message cleaned(Message message) {
  for (Section& section : message.sections) {
    std::ranges::for_each(section.items, clean_item);
    std::vector<std::string> lines;
    for (const std::string_view line : split_lines(section.code)) {
      std::vector<std::string> columns;
      for (const std::string_view column : split(line, '\t')) columns.push_back(without_invisible(column));
      lines.push_back(join(columns, "\t"));
    }
    section.code = join(lines, "\n");
  }
  std::ranges::for_each(message.links, clean_item);
  std::erase_if(message.links, [](const Item& link) { return link.url.empty(); });
  fit_message(message, kMail);
  return message;
}

Message shortened(Message message, int level) {
  if (level == kShortest) {
    message.sections.clear();
    message.links.resize(std::min<std::size_t>(message.links.size(), 1));
  }
  fit_message(message, kChat.at(std::min(level, kShortest - 1)));
  return message;
}

std::string serialise(const Message& message) {
  return dump_json({{"id", message.id},
                    {"topic", name_of(message.topic)},
                    {"time", format_time(message.time)},
                    {"builder", message.builder},
                    {"title", message.title},
                    {"headline", message.headline},
                    {"lead", message.lead},
                    {"sections", nlohmann::json(message.sections)},
                    {"links", nlohmann::json(message.links)},
                    {"footer", message.footer},
                    {"data", message.data}});
}

Message parse_message(std::string_view stored) {
  const Json json = parse_json(stored, "a message of the outbox");
  const auto text = [&](const char* key) { return json.at(key).get<std::string>(); };
  return {.id = text("id"),
          .topic = parse_enum<Topic>(text("topic")).value(),
          .time = parse_time(text("time")).value(),
          .builder = text("builder"),
          .title = text("title"),
          .headline = text("headline"),
          .lead = text("lead"),
          .sections = nlohmann::json(json.at("sections")).get<std::vector<Section>>(),
          .links = nlohmann::json(json.at("links")).get<std::vector<Item>>(),
          .footer = text("footer"),
          .data = json.at("data")};
}

}  // namespace tw::notify
