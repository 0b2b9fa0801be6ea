#include "base/time.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>

#include "base/text.h"

namespace tw {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view name;
  Duration length;
};
constexpr auto kUnits = std::to_array<Unit>({{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}});

// Reads a number from the front of `text` and drops it.
std::optional<double> take_number(std::string_view& text) {
  double value = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
  if (error != std::errc() || !std::isfinite(value) || value < 0) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

}  // namespace

Time now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

std::string format_time(Time time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()}, clock.hours().count(), clock.minutes().count(),
                     clock.seconds().count(), clock.subseconds().count());
}

std::optional<Time> parse_time(std::string_view text) {
  const std::string terminated(text);
  std::tm fields{};
  const char* end = strptime(terminated.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (end == nullptr) return std::nullopt;
  std::string_view rest = end;
  const std::optional<double> fraction = rest.starts_with('.') ? take_number(rest) : 0.0;
  if (!fraction || (!rest.empty() && rest != "Z")) return std::nullopt;
  return Time(std::chrono::seconds(timegm(&fields))) + Duration(static_cast<int>(*fraction * 1000 + 1e-6));
}

std::string format_duration(Duration duration) {
  if (duration < 1s) return fmt::format("{}ms", std::max(duration, 0ms).count());
  const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& each) { return duration >= each.length; });
  std::string text = fmt::format("{}{}", duration / unit->length, unit->name);
  const Unit& next = unit[1];
  if (const auto rest = duration % unit->length / next.length; rest > 0 && next.length >= 1s) {
    text += fmt::format(" {}{}", rest, next.name);
  }
  return text;
}

std::optional<Duration> parse_duration(std::string_view text) {
  const std::string lower = to_lower(text);
  std::string_view rest = trim(lower);
  double total = 0;
  do {
    const std::optional<double> number = take_number(rest);
    const std::string_view name = rest.substr(0, rest.find_first_of("0123456789"));
    const auto* unit = std::ranges::find(kUnits, trim(name), &Unit::name);
    if (!number || unit == kUnits.end()) return std::nullopt;
    total += *number * static_cast<double>(unit->length.count());
    rest.remove_prefix(name.size());
  } while (!rest.empty());
  if (total > static_cast<double>(Duration(std::chrono::years(100)).count())) return std::nullopt;
  return Duration(std::llround(total));
}

Duration back_off(int failures, Duration first, Duration longest) {
  return std::min(first * (1 << std::clamp(failures - 1, 0, 20)), longest);
}

}  // namespace tw
