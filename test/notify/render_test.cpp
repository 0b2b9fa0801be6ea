#include "notify/render.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/text.h"

namespace tw::notify {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr Markup kMarkdown = {
    .bold = [](const std::string& text) { return "*" + text + "*"; },
    .link = [](const std::string& label, const std::string& url) { return label + " " + url; },
    .quote = backtick_span,
    .code = backtick_block,
};

Message full_of(const std::string& foreign) {
  return cleaned({.builder = "linux",
                  .title = "Broken",
                  .headline = foreign,
                  .lead = "It fails.",
                  .sections = {{.heading = "Suspects",
                                .items = {12, {.label = "abc", .text = foreign, .note = foreign}}},
                               {.heading = "Error", .code = foreign},
                               {.heading = "To reproduce", .code = foreign, .is_command = true}},
                  .links = {{.label = "Build 2", .url = "https://bots.example.org/linux/2/"}}});
}

// What a Markdown reader would take as markup.
std::string outside_quotes(std::string_view markdown) {
  std::string outside;
  bool in_block = false;
  for (const std::string_view line : split_lines(markdown)) {
    if (contains(line, "```")) {
      RC_ASSERT(line == "```");
      in_block = !in_block;
    } else if (!in_block) {
      const std::vector<std::string_view> pieces = split(line, '`');
      RC_ASSERT(pieces.size() % 2 == 1U);
      for (std::size_t index = 0; index < pieces.size(); index += 2) outside += pieces[index];
    }
  }
  RC_ASSERT_FALSE(in_block);
  return outside;
}

TEST(Render, ForeignTextStaysQuotedAndWithinTheLimit) {
  EXPECT_TRUE(rc::check([] {
    const auto piece = rc::gen::element<std::string>(
        "`", "```", "\n", "\r\n", "\\", "@everyone", "<users/all>", "<@1>", "<b>", "\xFF", "\xE2\x80\xA8",
        "\x1B[31m", "\xF0\x9F\x92\xA5", "Z", std::string(1, '\0'), std::string(90, 'Z'));
    const Message message = full_of(join(*rc::gen::container<std::vector<std::string>>(piece), ""));
    const auto limit = *rc::gen::inRange<std::size_t>(400, 4000);
    const std::string chat = to_chat(message, kMarkdown, limit);
    RC_ASSERT(chat.size() <= limit && chat == valid_utf8(chat) && chat == printable(chat));
    RC_ASSERT(chat.ends_with("https://bots.example.org/linux/2/"));
    RC_ASSERT_FALSE(contains(outside_quotes(chat), "Z"));
    for (const char* mention : {"@everyone", "<users/", "<@"}) RC_ASSERT_FALSE(contains(chat, mention));
    RC_ASSERT_FALSE(contains(to_html(message), "<b>"));
    RC_ASSERT(message.subject() == one_line(message.subject(), 240));
    RC_ASSERT(to_plain_text(parse_message(serialise(message))) == to_plain_text(message));
  }));
}

TEST(Render, LeavesOrdinaryCodeAsItIs) {
  const std::string code = "std::vector<std::string> a@b.cpp <stdin>:1 call @foo(ptr %0)";
  EXPECT_THAT(to_chat(full_of(code), kMarkdown, 2000), HasSubstr("```\n" + code + "\n```"));
}

TEST(Render, NeverShowsPartOfACommand) {
  const Message message = full_of("rm -r out/" + std::string(2000, 'x'));
  EXPECT_THAT(to_plain_text(message),
              HasSubstr("To reproduce:\n  rm -r out/" + std::string(2000, 'x') + "\n"));
  EXPECT_THAT(to_chat(message, kMarkdown, 4000), Not(HasSubstr("To reproduce")));
}

TEST(Render, CountsWhatItLeavesOut) {
  EXPECT_THAT(to_chat(full_of("text"), kMarkdown, 2000), HasSubstr("abc `text`\nand 7 more\n"));
}

TEST(Render, LinksOnlyToTheWeb) {
  const Message message = cleaned({.links = {{.label = "a", .url = "javascript:alert(1)"},
                                             {.label = "<b>*", .url = "https://example.org/a b|c>(d)"}}});
  ASSERT_EQ(message.links.size(), 1);
  EXPECT_EQ(message.links[0].label, "b");
  EXPECT_EQ(message.links[0].url, "https://example.org/a%20b%7Cc%3E%28d%29");
}

}  // namespace
}  // namespace tw::notify
