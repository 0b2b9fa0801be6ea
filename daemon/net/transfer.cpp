#include "net/transfer.h"

#include <algorithm>
#include <new>
#include <system_error>

#include "net/libcurl.h"

namespace tw::net {
namespace {

void* new_handle() {
  static const CURLcode started = libcurl::global_init(CURL_GLOBAL_DEFAULT);
  void* handle = started == CURLE_OK ? libcurl::easy_init() : nullptr;
  if (handle == nullptr) throw std::bad_alloc();
  return handle;
}

int is_interrupted(const Transfer* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return transfer->interruption() == CURLE_OK ? 0 : 1;
}

}  // namespace

Transfer::Transfer(const std::string& url, Duration timeout, const std::filesystem::path& ca_file,
                   std::stop_token stop)
    : easy_(new_handle()),
      multi_(libcurl::multi_init()),
      deadline_(std::chrono::steady_clock::now() + timeout),
      stop_(std::move(stop)) {
  libcurl::easy_setopt(easy_, CURLOPT_URL, url.c_str());
  libcurl::easy_setopt(easy_, CURLOPT_TIMEOUT_MS, static_cast<long>(timeout.count()));
  libcurl::easy_setopt(easy_, CURLOPT_NOSIGNAL, 1L);
  // Without this, giving up waits for a name lookup that hangs.
  libcurl::easy_setopt(easy_, CURLOPT_QUICK_EXIT, 1L);
  // libcurl awaits the last replies of SMTP in a loop of its own, which only this callback can end.
  libcurl::easy_setopt(easy_, CURLOPT_XFERINFOFUNCTION, is_interrupted);
  libcurl::easy_setopt(easy_, CURLOPT_XFERINFODATA, this);
  libcurl::easy_setopt(easy_, CURLOPT_NOPROGRESS, 0L);
  if (!ca_file.empty()) libcurl::easy_setopt(easy_, CURLOPT_CAINFO, ca_file.c_str());
}

Transfer::~Transfer() {
  libcurl::multi_remove_handle(multi_, easy_);
  libcurl::easy_cleanup(easy_);
  libcurl::multi_cleanup(multi_);
  for (curl_slist* list : lists_) libcurl::slist_free_all(list);
}

curl_slist* Transfer::list(const std::vector<std::string>& items) {
  curl_slist*& list = lists_.emplace_back();
  for (const std::string& item : items) list = libcurl::slist_append(list, item.c_str());
  return list;
}

int Transfer::perform() {
  if (libcurl::multi_add_handle(multi_, easy_) != CURLM_OK) return CURLE_FAILED_INIT;
  const std::stop_callback wake(stop_, [this] { libcurl::multi_wakeup(multi_); });
  while (!stop_.stop_requested()) {
    int count = 0;
    if (libcurl::multi_perform(multi_, &count) != CURLM_OK) return CURLE_FAILED_INIT;
    if (const CURLMsg* done = libcurl::multi_info_read(multi_, &count)) return done->data.result;
    libcurl::multi_poll(multi_, nullptr, 0, 1000, nullptr);
  }
  return CURLE_ABORTED_BY_CALLBACK;
}

int Transfer::wait(bool for_writing) {
  curl_waitfd socket{.events = static_cast<short>(for_writing ? CURL_WAIT_POLLOUT : CURL_WAIT_POLLIN)};
  libcurl::easy_getinfo(easy_, CURLINFO_ACTIVESOCKET, &socket.fd);
  const std::stop_callback wake(stop_, [this] { libcurl::multi_wakeup(multi_); });
  libcurl::multi_poll(multi_, &socket, 1, 1000, nullptr);
  return interruption();
}

int Transfer::interruption() const {
  if (stop_.stop_requested()) return CURLE_ABORTED_BY_CALLBACK;
  return std::chrono::steady_clock::now() < deadline_ ? CURLE_OK : CURLE_OPERATION_TIMEDOUT;
}

std::string Transfer::describe(int code) {
  if (stop_.stop_requested()) return "trunkwatch was stopping";
  if (code == CURLE_ABORTED_BY_CALLBACK) code = CURLE_OPERATION_TIMEDOUT;
  std::string text = libcurl::easy_strerror(static_cast<CURLcode>(code));
  long system_error = 0;
  libcurl::easy_getinfo(easy_, CURLINFO_OS_ERRNO, &system_error);
  if (code == CURLE_COULDNT_CONNECT && system_error != 0) {
    text += " (" + std::generic_category().message(static_cast<int>(system_error)) + ")";
  }
  return text;
}

}  // namespace tw::net
