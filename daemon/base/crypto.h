#pragma once

#include <string>
#include <string_view>

namespace tw {

std::string sha256_hex(std::string_view data);
std::string hmac_sha256_hex(std::string_view key, std::string_view data);

std::string base64(std::string_view data);

// Compares in a time that tells nothing of either secret.
bool same_secret(std::string_view first, std::string_view second);

// A random (version 4) UUID.
std::string random_uuid();

}  // namespace tw
