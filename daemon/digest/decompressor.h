#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace tw::digest {

// Passes a stream on, unpacked if it starts as zstd or gzip does. A stream that is cut off gives what it
// holds.
class Decompressor {
 public:
  using Sink = std::function<void(std::string_view)>;
  class Codec;

  explicit Decompressor(Sink sink);
  ~Decompressor();

  // Throws InputError for damaged data.
  void feed(std::string_view bytes);
  void finish();

 private:
  Sink sink_;
  std::string start_;  // The first bytes, until there are enough to tell the format.
  std::unique_ptr<Codec> codec_;
};

}  // namespace tw::digest
