#include "http/connection.h"

#include <fmt/format.h>

#include <array>

#include "base/text.h"

namespace tw::http {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxRequestLine = 8000;
constexpr std::size_t kMaxHead = 32000;
constexpr auto kHeadTime = 10s;
constexpr auto kBodyTime = 10s;
constexpr std::int64_t kSlowestBodyBytesPerSecond = 50'000;
constexpr auto kWriteTime = 30s;

os::Deadline in(std::chrono::seconds time) { return os::Deadline::clock::now() + time; }

// Header values are taken from here because cpp-httplib 0.11 percent-decodes them, tokens too.
Connection::Head split_head(std::string_view text) {
  const std::vector<std::string_view> lines = split_lines(text);
  Connection::Head head{.request_line = std::string(lines.front())};
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) throw Refusal(400, "a header has no colon");
    std::string& value = head.headers[to_lower(trim(line.substr(0, colon)))];
    value.append(value.empty() ? "" : ", ").append(trim(line.substr(colon + 1)));
  }
  return head;
}

std::int64_t body_size(const Fields& headers) {
  if (headers.contains("transfer-encoding")) {
    throw Refusal(411, "a request can't have a Transfer-Encoding", "send a Content-Length");
  }
  if (headers.contains("content-encoding")) throw Refusal(415, "a request can't have a Content-Encoding");
  const auto length = headers.find("content-length");
  const std::int64_t size = length == headers.end() ? 0 : parse_integer(length->second).value_or(-1);
  if (size < 0) throw Refusal(400, "the Content-Length is not a number");
  return size;
}

}  // namespace

bool Connection::receive(os::Deadline deadline) {
  std::array<char, 16384> buffer;
  const std::size_t size = socket_.read_some(buffer, deadline);
  received_.append(buffer.data(), size);
  return size > 0;
}

std::optional<Connection::Head> Connection::read_head() {
  constexpr std::string_view kBlankLine = "\r\n\r\n";
  const os::Deadline deadline = in(kHeadTime);
  std::size_t end = 0;
  for (;;) {
    received_.erase(0, received_.find_first_not_of("\r\n"));
    end = received_.find(kBlankLine);
    if (std::min(received_.find('\n'), received_.size()) > kMaxRequestLine) {
      throw Refusal(414, fmt::format("the address is longer than {} bytes", kMaxRequestLine));
    }
    if (std::min(end, received_.size()) > kMaxHead) {
      throw Refusal(431, fmt::format("the headers are longer than {} bytes", kMaxHead));
    }
    if (end != std::string::npos) break;
    if (!receive(deadline)) return std::nullopt;
  }
  last_active_ = os::Deadline::clock::now();
  Head head = split_head(std::string_view(received_).substr(0, end));
  received_.erase(0, end + kBlankLine.size());
  unread_body_ = body_size(head.headers);
  awaits_leave_to_send_ = head.headers.contains("expect");
  return head;
}

std::string Connection::read_body(std::int64_t max_bytes) {
  if (unread_body_ > max_bytes) throw Refusal(413, "the body is larger than " + format_size(max_bytes));
  if (awaits_leave_to_send_ && unread_body_ > 0) write("HTTP/1.1 100 Continue\r\n\r\n");
  const os::Deadline start = in(kBodyTime);
  while (std::ssize(received_) < unread_body_) {
    if (!receive(start + std::chrono::seconds(std::ssize(received_) / kSlowestBodyBytesPerSecond))) {
      throw Refusal(408, "the body did not arrive in time");
    }
  }
  std::string next_request = received_.substr(unread_body_);
  received_.resize(std::exchange(unread_body_, 0));
  return std::exchange(received_, std::move(next_request));
}

bool Connection::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t written = socket_.write_some(bytes, in(kWriteTime));
    if (written == 0) return false;
    bytes.remove_prefix(written);
    last_active_ = os::Deadline::clock::now();
  }
  return true;
}

void Connection::finish() { socket_.drain(in(2s)); }

}  // namespace tw::http
