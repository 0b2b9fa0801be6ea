#include "http/router.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/log.h"
#include "base/text.h"

namespace tw::http {
namespace {

constexpr const char* kContentSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

std::unique_ptr<RE2> compile(std::string_view pattern) {
  std::string regex = replace_all(pattern, ".", "\\.");
  RE2::GlobalReplace(&regex, R"(\{(\w+)\})", R"((?P<\1>[^/]+))");
  RE2::GlobalReplace(&regex, R"(\{#(\w+)\})", R"((?P<\1>[0-9]{1,18}))");
  RE2::GlobalReplace(&regex, R"(\{\*(\w+)\})", R"((?P<\1>(?s:.*)))");
  return std::make_unique<RE2>(regex, RE2::Latin1);
}

std::optional<Fields> match(const RE2& pattern, const std::string& path) {
  std::vector<re2::StringPiece> groups(1 + pattern.NumberOfCapturingGroups());
  if (!pattern.Match(path, 0, path.size(), RE2::ANCHOR_BOTH, groups.data(),
                     static_cast<int>(groups.size()))) {
    return std::nullopt;
  }
  Fields parts;
  for (const auto& [name, index] : pattern.NamedCapturingGroups()) parts[name] = std::string(groups[index]);
  return parts;
}

std::string path_of(const std::string& url) {
  std::string path;
  RE2::FullMatch(url, R"([^/]*//[^/]*(/[\w./~-]*))", &path);
  return path;
}

}  // namespace

Router::Router(Site& site)
    : site_(site), prefix_(path_of(site.config.web.public_url)), cache_(site.config.database_file()) {
  for (const Route& route : routes()) patterns_.push_back(compile(route.pattern));
}

Router::~Router() = default;

Response Router::answer(Request request) {
  // A proxy in front may or may not have taken it off.
  if (!prefix_.empty() && (request.path + '/').starts_with(prefix_ + '/')) {
    request.path = request.path == prefix_ ? "/" : request.path.substr(prefix_.size());
  }
  Response response;
  try {
    response = dispatch(request);
  } catch (const Refusal& refusal) {
    response = describe_failure(request, refusal.status(), refusal.what());
  } catch (const InputError& error) {
    response = describe_failure(request, 400, error.what());
  } catch (const std::exception& error) {
    log::error("{} {}: {}", request.method, printable(truncate(request.target, 200)), error.what());
    response = describe_failure(request, 500, "the server failed; its log says why");
  }
  if (!prefix_.empty()) add_prefix(response);
  if (response.status == 401) response.headers.emplace("WWW-Authenticate", "Bearer");
  response.headers.insert({{"Cache-Control", "no-cache"},
                           {"Content-Security-Policy", kContentSecurityPolicy},
                           {"Referrer-Policy", "same-origin"},
                           {"X-Content-Type-Options", "nosniff"}});
  return response;
}

Response Router::dispatch(const Request& request) {
  using enum Route::Kind;
  std::string allowed;
  for (std::size_t index = 0; index < patterns_.size(); ++index) {
    std::optional<Fields> parts = match(*patterns_[index], request.path);
    if (!parts) continue;
    const Route& route = routes()[index];
    allowed = route.kind == Get || route.kind == CachedGet ? "GET" : "POST";
    if ((request.method == "HEAD" ? "GET" : request.method) != allowed) continue;

    Call call(site_, request, std::move(*parts));
    if (route.kind == OperatorPost) call.require_token(site_.config.web.token);
    if (route.kind != CachedGet) return route.handler(call);
    return cache_.find_or_make(request.target, [&] { return route.handler(call); });
  }
  if (allowed.empty()) throw Refusal(404, "there is nothing at this address");
  Response response = describe_failure(request, 405, "this address takes only " + allowed);
  response.headers["Allow"] = allowed;
  return response;
}

Response Router::describe_failure(const Request& request, int status, const std::string& message) {
  if (request.path.starts_with("/api/") || request.method == "POST") {
    return json_response({{"error", message}}, status);
  }
  const std::string title = status == 404 ? "Not found" : fmt::format("Error {}", status);
  return Call(site_, request)
      .page({.template_name = "error", .title = title, .status = status},
            {{"title", title}, {"message", message}});
}

// Quotes in foreign text are escaped, so these can only be the templates' own links.
void Router::add_prefix(Response& response) const {
  if (const auto location = response.headers.find("Location"); location != response.headers.end()) {
    if (location->second.starts_with('/')) location->second.insert(0, prefix_);
  }
  if (response.content_type != kHtml) return;
  static const RE2 link(R"(( (?:href|src|action|data-[a-z]+-url)=")/)", RE2::Latin1);
  RE2::GlobalReplace(&response.body, link, "\\1" + prefix_ + '/');
}

}  // namespace tw::http
