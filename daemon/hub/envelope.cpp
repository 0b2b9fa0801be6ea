#include "hub/envelope.h"

#include <fmt/format.h>
#include <zstd.h>

#include "base/error.h"
#include "hub/format.h"

namespace tw::hub {

std::string seal(std::string_view content) {
  constexpr int kLevel = 3;
  std::string body(ZSTD_compressBound(content.size()), '\0');
  const std::size_t size = ZSTD_compress(body.data(), body.size(), content.data(), content.size(), kLevel);
  if (ZSTD_isError(size) != 0)
    throw Error(fmt::format("cannot compress an upload: {}", ZSTD_getErrorName(size)));
  body.resize(size);
  return body;
}

std::string unseal(std::string_view body) {
  const auto size = ZSTD_getFrameContentSize(body.data(), body.size());
  if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN) {
    throw InputError("the body is not a zstd frame that states its size");
  }
  if (size > kMaxUnpackedBytes) {
    throw InputError(fmt::format("the body unpacks to more than {} MiB", kMaxUnpackedBytes >> 20),
                     "send it in parts");
  }
  std::string content(size, '\0');
  if (ZSTD_decompress(content.data(), content.size(), body.data(), body.size()) != size) {
    throw InputError("the body's zstd frame is damaged");
  }
  return content;
}

}  // namespace tw::hub
