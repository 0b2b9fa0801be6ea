#include "store/logs.h"

#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>

namespace tw::store {
namespace {

// zstd's window at this level, so that cutting the log costs little compression.
constexpr std::size_t kChunkBytes = 2 << 20;
constexpr int kCompressionLevel = 3;

std::int64_t count_lines(std::string_view text) {
  std::int64_t lines = 0;
  for (std::size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ++lines;
  return lines;
}

}  // namespace

LogWriter::LogWriter(Store& store, std::int64_t step_id, std::int64_t start, std::int64_t lines_before)
    : store_(store),
      step_id_(step_id),
      compressor_(ZSTD_createCCtx(), ZSTD_freeCCtx),
      chunk_start_(start),
      lines_before_chunk_(lines_before) {}

void LogWriter::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view fitting = bytes.substr(0, kChunkBytes - chunk_.size());
    chunk_ += fitting;
    bytes.remove_prefix(fitting.size());
    if (chunk_.size() == kChunkBytes) finish();
  }
}

void LogWriter::flush() {
  if (flushed_ < chunk_.size()) store_from(flushed_);
}

void LogWriter::finish() {
  if (chunk_.empty()) return;
  store_from(0);
  chunk_start_ = size();
  lines_before_chunk_ += count_lines(chunk_);
  chunk_.clear();
  flushed_ = 0;
}

void LogWriter::store_from(std::size_t position) {
  const std::string_view piece = std::string_view(chunk_).substr(position);
  compressed_.resize(std::max(compressed_.size(), ZSTD_compressBound(piece.size())));
  const std::size_t length = ZSTD_compressCCtx(compressor_.get(), compressed_.data(), compressed_.size(),
                                               piece.data(), piece.size(), kCompressionLevel);
  if (ZSTD_isError(length) != 0)
    throw Error(fmt::format("cannot compress a log: {}", ZSTD_getErrorName(length)));

  const std::int64_t start = chunk_start_ + static_cast<std::int64_t>(position);
  const std::int64_t lines_before = lines_before_chunk_ + count_lines({chunk_.data(), position});
  sql::Transaction transaction(store_);
  store_.execute("DELETE FROM log_chunks WHERE step_id = ? AND start >= ?", step_id_, start);
  store_.execute("INSERT INTO log_chunks VALUES (?, ?, ?, ?, ?)", step_id_, start, piece.size(), lines_before,
                 sql::Blob{{compressed_.data(), length}});
  store_.execute("UPDATE steps SET log_size = ? WHERE id = ?", size(), step_id_);
  transaction.commit();
  flushed_ = chunk_.size();
}

void extend_log(Store& store, std::int64_t step_id, std::int64_t size, std::string_view bytes, bool is_end) {
  if (bytes.empty() && !is_end) return;
  const std::int64_t open_bytes = size % static_cast<std::int64_t>(kChunkBytes);
  const bool closes_chunk = is_end || open_bytes + bytes.size() >= kChunkBytes;
  const std::int64_t start = closes_chunk ? size - open_bytes : size;
  const LogChunk before = read_chunk_at(store, step_id, start - 1);
  LogWriter writer(store, step_id, start, before.lines_before + count_lines(before.bytes));
  for (std::string piece; !(piece = read_step_log(store, step_id, writer.size())).empty();)
    writer.append(piece);
  writer.append(bytes);
  is_end ? writer.finish() : writer.flush();
}

LogChunk read_chunk_at(Store& store, std::int64_t step_id, std::int64_t offset) {
  sql::Query row = store.query(
      "SELECT start, lines_before, size, data FROM log_chunks WHERE step_id = ? AND start <= ? ORDER BY "
      "start DESC LIMIT 1",
      step_id, offset);
  LogChunk chunk;
  std::size_t size = 0;
  std::string_view data;
  if (row.next()) row.read(chunk.start, chunk.lines_before, size, data);
  if (size == 0 || offset >= chunk.start + static_cast<std::int64_t>(size)) return {.start = offset};
  chunk.bytes.resize(std::min(size, kChunkBytes));
  if (ZSTD_decompress(chunk.bytes.data(), chunk.bytes.size(), data.data(), data.size()) != size) {
    throw Error(fmt::format("a log in {} is damaged", store.path().string()), "restore a backup");
  }
  return chunk;
}

std::string read_step_log(Store& store, std::int64_t step_id, std::int64_t offset) {
  LogChunk chunk = read_chunk_at(store, step_id, offset);
  return std::move(chunk.bytes.erase(0, offset - chunk.start));
}

std::int64_t log_size(std::span<const Step> steps) {
  std::int64_t size = 0;
  for (const Step& step : steps) size += std::ssize(step.heading) + step.log_size;
  return size;
}

std::string read_log(Store& store, std::span<const Step> steps, std::int64_t offset) {
  for (const Step& step : steps) {
    if (offset < std::ssize(step.heading)) return step.heading.substr(offset);
    offset -= std::ssize(step.heading);
    if (offset < step.log_size) {
      std::string piece = read_step_log(store, step.id, offset);
      piece.resize(std::min(std::ssize(piece), step.log_size - offset));
      return piece;
    }
    offset -= step.log_size;
  }
  return "";
}

}  // namespace tw::store
