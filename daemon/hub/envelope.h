#pragma once

#include <string>
#include <string_view>

// A request's body is one zstd frame, which holds a line of JSON and then the bytes of logs.
namespace tw::hub {

std::string seal(std::string_view content);

// Throws InputError for anything but one frame that states a size of at most kMaxUnpackedBytes.
std::string unseal(std::string_view body);

}  // namespace tw::hub
