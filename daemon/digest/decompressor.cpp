#include "digest/decompressor.h"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <utility>
#include <vector>

#include "base/error.h"

namespace tw::digest {

class Decompressor::Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;
  virtual void unpack(std::string_view bytes, const Sink& sink) { sink(bytes); }
};

namespace {

constexpr std::string_view kZstdMagic = "\x28\xB5\x2F\xFD";
constexpr std::string_view kGzipMagic = "\x1F\x8B";
constexpr std::size_t kBufferBytes = 128 << 10;

[[noreturn]] void refuse(std::string_view format, const char* reason) {
  throw InputError(fmt::format("the log's {} data is damaged ({})", format,
                               reason != nullptr ? reason : "no reason given"),
                   "copy the file again");
}

class Zstd : public Decompressor::Codec {
 public:
  void unpack(std::string_view bytes, const Decompressor::Sink& sink) override {
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    for (bool filled = false; input.pos < input.size || filled;) {
      ZSTD_outBuffer output{buffer_.data(), buffer_.size(), 0};
      const std::size_t result = ZSTD_decompressStream(context_.get(), &output, &input);
      if (ZSTD_isError(result) != 0) refuse("zstd", ZSTD_getErrorName(result));
      sink({buffer_.data(), output.pos});
      filled = output.pos == output.size;
    }
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::vector<char> buffer_ = std::vector<char>(kBufferBytes);
};

class Gzip : public Decompressor::Codec {
 public:
  Gzip() {
    constexpr int kWithGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kWithGzipHeader) != Z_OK)
      throw Error("zlib has no memory to start with");
  }
  ~Gzip() override { inflateEnd(&stream_); }

  void unpack(std::string_view bytes, const Decompressor::Sink& sink) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = bytes.size();
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
      stream_.avail_out = buffer_.size();
      const int result = inflate(&stream_, Z_NO_FLUSH);
      if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) refuse("gzip", stream_.msg);
      sink({buffer_.data(), buffer_.size() - stream_.avail_out});
      // Files that were appended to each other are one stream.
      if (result == Z_STREAM_END) inflateReset(&stream_);
    } while (stream_.avail_in > 0 || stream_.avail_out == 0);
  }

 private:
  z_stream stream_{};
  std::vector<char> buffer_ = std::vector<char>(kBufferBytes);
};

}  // namespace

Decompressor::Decompressor(Sink sink) : sink_(std::move(sink)) {}
Decompressor::~Decompressor() = default;

void Decompressor::feed(std::string_view bytes) {
  if (codec_) return codec_->unpack(bytes, sink_);
  start_ += bytes;
  if (start_.size() >= kZstdMagic.size()) finish();
}

void Decompressor::finish() {
  if (codec_) return;
  if (start_.starts_with(kZstdMagic)) {
    codec_ = std::make_unique<Zstd>();
  } else if (start_.starts_with(kGzipMagic)) {
    codec_ = std::make_unique<Gzip>();
  } else {
    codec_ = std::make_unique<Codec>();
  }
  codec_->unpack(std::exchange(start_, {}), sink_);
}

}  // namespace tw::digest
