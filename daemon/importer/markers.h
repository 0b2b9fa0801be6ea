#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace tw::importer {

// "INFO:2025-01-21T03:37:51Z:root:building", by which the old bot announces a step.
struct Marker {
  std::string_view bytes;  // With the line ending, or the space that stands for one.
  Time time;
  std::string_view name;
};

// Cuts the old bot's log into markers and the output between them. Together they are all of its bytes.
class MarkerScanner {
 public:
  using MarkerSink = std::function<void(const Marker&)>;
  using OutputSink = std::function<void(std::string_view)>;

  MarkerScanner(MarkerSink on_marker, OutputSink on_output)
      : on_marker_(std::move(on_marker)), on_output_(std::move(on_output)) {}

  void feed(std::string_view bytes);
  void finish() { scan(buffer_.size()); }

 private:
  // Passes on all that starts before `limit`.
  void scan(std::size_t limit);
  void pass_output(std::string_view bytes);
  void note_passed(std::string_view bytes);

  MarkerSink on_marker_;
  OutputSink on_output_;
  std::string buffer_;
  bool at_line_start_ = true;
  bool has_line_breaks_ = false;
};

}  // namespace tw::importer
