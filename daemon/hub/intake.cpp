#include "hub/intake.h"

#include "base/log.h"
#include "hub/filing.h"
#include "hub/lookout.h"
#include "hub/pause.h"
#include "store/received.h"

namespace tw::hub {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLookInterval = 500ms;
constexpr Duration kPauseAfterFault = 20s;
constexpr int kReportsUntilOffline = 4;
constexpr Duration kLongestReportInterval = 30s;

}  // namespace

Intake::Intake(const config::Config& config, std::function<void()> on_news)
    : config_(config), on_news_(std::move(on_news)), store_(config.database_file()) {
  // No wait for the disk at each upload: what a power cut loses shows in the receipts, and is sent again.
  store_.script("PRAGMA synchronous = NORMAL");
  enrol_builders(store_, config);
  lookout_ = std::jthread([this](const std::stop_token& stop) { look_out(stop); });
}

std::string Intake::upload(const config::RemoteBuilder& builder, std::string_view body) {
  const std::scoped_lock lock(mutex_);
  Receipt receipt = file_upload(store_, builder.name, read_upload(body));
  receipt.report_within = std::min(builder.offline_after / kReportsUntilOffline, kLongestReportInterval);
  return write_receipt(receipt);
}

std::string Intake::inventory(const config::RemoteBuilder& builder, std::string_view body) {
  const std::scoped_lock lock(mutex_);
  return write_inventory(take_inventory(store_, builder.name, read_question(body)));
}

void Intake::look_out(const std::stop_token& stop) {
  Time listening_since = now();
  Time last_look = listening_since;
  std::int64_t last_event = 0;
  for (Duration wait = kLookInterval; pause(wait, stop);) {
    try {
      const std::scoped_lock lock(mutex_);
      const Time time = now();
      // A hub that was suspended, or whose clock has jumped, has not been listening.
      if (abs(time - std::exchange(last_look, time)) > kPauseAfterFault / 2) listening_since = time;
      note_silence(store_, config_, listening_since, time);
      release_news(store_, config_, time);
      if (const std::int64_t event = store::last_event_id(store_); std::exchange(last_event, event) != event) on_news_();
      wait = kLookInterval;
    } catch (const std::exception& error) {
      log::error("cannot look after the builders: {}", error.what());
      wait = kPauseAfterFault;
    }
  }
}

}  // namespace tw::hub
