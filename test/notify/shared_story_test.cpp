#include "notify/shared_story.h"

#include <gtest/gtest.h>

namespace tw::notify {
namespace {

// Whether incident 1 has news while `other` shares its cause.
bool is_news(Topic topic, store::Sharer other, std::optional<Topic> told = Topic::Opened) {
  other.incident_id = 2;
  return is_shared_news(topic, told, {.id = 1},
                        std::array{store::Sharer{.incident_id = 1, .is_open = true}, other});
}

TEST(SharedStory, EndsWithTheLastBuilderThatCanStillReport) {
  EXPECT_FALSE(is_news(Topic::Fixed, {.is_open = true, .is_announced = true}));
  EXPECT_FALSE(is_news(Topic::Flaky, {.is_open = true, .is_announced = true}));
  EXPECT_TRUE(is_news(Topic::Fixed, {.is_announced = true}));
  EXPECT_TRUE(is_news(Topic::Fixed, {.is_open = true}));
  EXPECT_TRUE(is_news(Topic::Fixed, {.is_open = true, .is_announced = true, .is_offline = true}));
}

TEST(SharedStory, DoesNotBeginAgainAfterItsCulprit) {
  EXPECT_TRUE(is_news(Topic::Opened, {.is_open = true}, std::nullopt));
  EXPECT_FALSE(is_news(Topic::Opened, {.is_open = true, .culprit = "bad"}, std::nullopt));
  EXPECT_FALSE(is_news(Topic::Opened, {}, Topic::Culprit));
}

TEST(SharedStory, HeedsTheOperatorOnAnyBuilder) {
  EXPECT_FALSE(is_news(Topic::Culprit, {.muted = true}));
  EXPECT_TRUE(is_news(Topic::Culprit, {.acknowledged = true}));
  EXPECT_FALSE(is_news(Topic::Reminder, {.acknowledged = true}));
  EXPECT_FALSE(is_news(Topic::Withdrawn, {.culprit = "bad"}));
  EXPECT_TRUE(is_news(Topic::Withdrawn, {}));
}

}  // namespace
}  // namespace tw::notify
