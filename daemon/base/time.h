#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace tw {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

// The wall clock, for records. Deadlines use std::chrono::steady_clock.
Time now();

// RFC 3339 in UTC with milliseconds: "2026-01-02T03:04:05.678Z".
std::string format_time(Time time);

// Reads a UTC time as format_time writes it; the fraction and the "Z" are optional.
std::optional<Time> parse_time(std::string_view text);

// The two largest units: "340ms", "12s", "4m 10s", "3d 2h".
std::string format_duration(Duration duration);

// Numbers with units, up to 100 years: "200ms", "30s", "1.5h", "1h 30m", "7d".
std::optional<Duration> parse_duration(std::string_view text);

// `first`, doubled for each failure after the first one, up to `longest`.
Duration back_off(int failures, Duration first, Duration longest);

}  // namespace tw
