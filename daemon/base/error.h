#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace tw {

// Every failure is one of these two exceptions. The message is "cause; remedy".
class Error : public std::runtime_error {
 public:
  explicit Error(std::string_view cause, std::string_view remedy = {})
      : std::runtime_error(std::string(cause) + (remedy.empty() ? "" : "; ") + std::string(remedy)) {}
};

// A wrong call, a wrong configuration or unreadable input: the caller's to mend, and exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace tw
