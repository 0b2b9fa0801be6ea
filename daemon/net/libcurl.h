#pragma once

#include <curl/curl.h>

// libcurl is loaded at its first use. With the libraries that it brings, it would slow the start of
// every command, and take memory in a bot that has nothing to send.
namespace tw::net::libcurl {

// Throws when libcurl is missing or too old.
void* find(const char* name);

template <typename Signature>
struct Function {
  const char* name;

  auto operator()(auto... arguments) const { return reinterpret_cast<Signature*>(find(name))(arguments...); }
};

inline constexpr Function<decltype(curl_easy_cleanup)> easy_cleanup{"curl_easy_cleanup"};
inline constexpr Function<decltype(curl_easy_getinfo)> easy_getinfo{"curl_easy_getinfo"};
inline constexpr Function<decltype(curl_easy_init)> easy_init{"curl_easy_init"};
inline constexpr Function<decltype(curl_easy_nextheader)> easy_nextheader{"curl_easy_nextheader"};
inline constexpr Function<decltype(curl_easy_recv)> easy_recv{"curl_easy_recv"};
inline constexpr Function<decltype(curl_easy_send)> easy_send{"curl_easy_send"};
inline constexpr Function<decltype(curl_easy_setopt)> easy_setopt{"curl_easy_setopt"};
inline constexpr Function<decltype(curl_easy_strerror)> easy_strerror{"curl_easy_strerror"};
inline constexpr Function<decltype(curl_getdate)> getdate{"curl_getdate"};
inline constexpr Function<decltype(curl_global_init)> global_init{"curl_global_init"};
inline constexpr Function<decltype(curl_mime_addpart)> mime_addpart{"curl_mime_addpart"};
inline constexpr Function<decltype(curl_mime_data)> mime_data{"curl_mime_data"};
inline constexpr Function<decltype(curl_mime_encoder)> mime_encoder{"curl_mime_encoder"};
inline constexpr Function<decltype(curl_mime_free)> mime_free{"curl_mime_free"};
inline constexpr Function<decltype(curl_mime_init)> mime_init{"curl_mime_init"};
inline constexpr Function<decltype(curl_mime_type)> mime_type{"curl_mime_type"};
inline constexpr Function<decltype(curl_multi_add_handle)> multi_add_handle{"curl_multi_add_handle"};
inline constexpr Function<decltype(curl_multi_cleanup)> multi_cleanup{"curl_multi_cleanup"};
inline constexpr Function<decltype(curl_multi_info_read)> multi_info_read{"curl_multi_info_read"};
inline constexpr Function<decltype(curl_multi_init)> multi_init{"curl_multi_init"};
inline constexpr Function<decltype(curl_multi_perform)> multi_perform{"curl_multi_perform"};
inline constexpr Function<decltype(curl_multi_poll)> multi_poll{"curl_multi_poll"};
inline constexpr Function<decltype(curl_multi_remove_handle)> multi_remove_handle{"curl_multi_remove_handle"};
inline constexpr Function<decltype(curl_multi_wakeup)> multi_wakeup{"curl_multi_wakeup"};
inline constexpr Function<decltype(curl_slist_append)> slist_append{"curl_slist_append"};
inline constexpr Function<decltype(curl_slist_free_all)> slist_free_all{"curl_slist_free_all"};

}  // namespace tw::net::libcurl
