#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "model/build.h"
#include "store/store.h"

struct ZSTD_CCtx_s;

namespace tw::store {

// Streams one step's output into the store, in bounded memory. What flush() stores are small pieces,
// which one chunk replaces when it is full or the log ends: a live log costs no compression.
class LogWriter {
 public:
  // It writes from byte `start` of the log on, before which stand `lines_before` line feeds.
  LogWriter(Store& store, std::int64_t step_id, std::int64_t start = 0, std::int64_t lines_before = 0);

  void append(std::string_view bytes);
  // Makes all that was appended readable.
  void flush();
  void finish();

  std::int64_t size() const { return chunk_start_ + static_cast<std::int64_t>(chunk_.size()); }

 private:
  // Stores the open chunk from this position on, in place of the pieces that held it.
  void store_from(std::size_t position);

  Store& store_;
  std::int64_t step_id_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> compressor_;
  std::string chunk_;
  std::string compressed_;
  std::int64_t chunk_start_ = 0;
  std::int64_t lines_before_chunk_ = 0;
  std::size_t flushed_ = 0;
};

// Adds to a log of `size` bytes without a writer that lasts, and leaves it as a LogWriter would have.
void extend_log(Store& store, std::int64_t step_id, std::int64_t size, std::string_view bytes, bool is_end);

struct LogChunk {
  std::int64_t start = 0;
  std::int64_t lines_before = 0;  // Line feeds before `start`.
  std::string bytes;              // At most 2 MiB.
};

// The chunk that holds this byte of the step's output; it has no bytes when that is past the end.
LogChunk read_chunk_at(Store& store, std::int64_t step_id, std::int64_t offset);

// The step's output from `offset` to the end of that chunk; empty at the end of the log.
std::string read_step_log(Store& store, std::int64_t step_id, std::int64_t offset);

// The log of a build or probe is each step's heading and then its output. It only ever grows at its end.
std::int64_t log_size(std::span<const Step> steps);
// Its next piece from `offset`; empty at log_size(steps).
std::string read_log(Store& store, std::span<const Step> steps, std::int64_t offset);

}  // namespace tw::store
