#include "net/libcurl.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "base/error.h"

namespace tw::net::libcurl {
namespace {

void* checked(void* found) {
  if (found != nullptr) return found;
  throw Error(fmt::format("cannot load libcurl: {}", dlerror()), "install libcurl 7.87 or later (libcurl4)");
}

}  // namespace

void* find(const char* name) {
  static void* const library = checked(dlopen("libcurl.so.4", RTLD_LAZY));
  return checked(dlsym(library, name));
}

}  // namespace tw::net::libcurl
