#include "http/assets.h"

#include <algorithm>

#include "base/crypto.h"
#include "base/embedded.h"

namespace tw::http {
namespace {

Response embedded_file(std::span<const embedded::File> files, const std::string& path) {
  static const Fields types = {{".css", "text/css; charset=utf-8"},
                               {".js", "text/javascript; charset=utf-8"},
                               {".json", kJson},
                               {".svg", "image/svg+xml"}};
  const auto file = std::ranges::find(files, path, &embedded::File::path);
  if (file == files.end()) throw Refusal(404, "there is no such file");
  return {.content_type = types.at(std::filesystem::path(path).extension()),
          .body = std::string(file->content)};
}

}  // namespace

const std::string& assets_version() {
  static const std::string version = [] {
    std::string all;
    for (const embedded::File& file : embedded::web()) all += file.content;
    return sha256_hex(all).substr(0, 10);
  }();
  return version;
}

Response static_file(Call& call) {
  Response response = embedded_file(embedded::web(), "static/" + call.part("file"));
  if (call.part("version") == assets_version())
    response.headers["Cache-Control"] = "max-age=31536000, immutable";
  return response;
}

Response schema_file(Call& call) { return embedded_file(embedded::schemas(), call.part("file")); }

Response favicon(Call&) { return embedded_file(embedded::web(), "static/icon.svg"); }

// A crawler would read every log through.
Response robots(Call&) { return {.body = "User-agent: *\nDisallow: /\n"}; }

}  // namespace tw::http
