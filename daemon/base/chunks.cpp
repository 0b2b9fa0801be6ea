#include "base/chunks.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <vector>

#include "base/error.h"

namespace tw {

void read_chunks(const std::filesystem::path& path, const ChunkSink& sink) {
  constexpr std::size_t kChunkBytes = 256 << 10;
  const auto refuse = [&] {
    throw InputError(
        fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  };
  const auto close = [](std::FILE* file) { return file == stdin ? 0 : std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(path == "-" ? stdin
                                                                     : std::fopen(path.c_str(), "rb"));
  if (!file) refuse();
  std::vector<char> buffer(kChunkBytes);
  while (std::feof(file.get()) == 0) {
    const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) refuse();
    if (size > 0) sink({buffer.data(), size});
  }
}

}  // namespace tw
