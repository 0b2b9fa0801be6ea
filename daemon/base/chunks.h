#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

namespace tw {

using ChunkSink = std::function<void(std::string_view)>;

// Passes on a file of any size piece by piece; "-" is standard input. Throws InputError when it can't be
// read.
void read_chunks(const std::filesystem::path& path, const ChunkSink& sink);

}  // namespace tw
