// libFuzzer's entry; scripts/fuzz-digest builds and runs it.

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "base/json.h"
#include "digest/digester.h"
#include "digest/text.h"

namespace {

void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

tw::Digest digest_of(std::string_view log, std::size_t read_size) {
  tw::digest::Digester digester;
  for (std::size_t at = 0; at < log.size(); at += read_size) digester.feed(log.substr(at, read_size));
  return digester.finish(1);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tw::digest;
  const std::string_view log(reinterpret_cast<const char*>(data), size);
  const tw::Digest digest = digest_of(log, size);
  require(digest == digest_of(log, size % 61 + 1), "reads of any size give one digest");
  require(!digest.causes.empty(), "a failed log has a cause");
  for (const tw::Cause& cause : digest.causes) {
    require(!cause.headline.empty(), "a cause has a headline");
    require(cause.log_offset >= 0 && cause.log_offset <= std::ssize(log), "a cause lies in the log");
  }
  const std::string text = to_text(digest);
  require(text.size() <= (digest.causes.size() == 1 ? kOneCauseBytes : kManyCausesBytes), "the text fits");
  require(text == tw::valid_utf8(text), "the text is UTF-8");
  return 0;
}
