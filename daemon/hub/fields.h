#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "base/json.h"
#include "base/time.h"

namespace tw::hub {

// The members of one object that the other side has sent. An absent or null member reads as empty; a wrong
// one throws InputError with its path.
class Fields {
 public:
  Fields(const Json& object, std::string path);

  bool has(const char* key) const { return !member(key).is_null(); }
  std::string text(const char* key) const { return get<std::string>(key); }
  bool flag(const char* key) const { return get<bool>(key); }
  // From 0 to far above any real count or size, but far from overflow.
  std::int64_t count(const char* key) const;
  std::optional<Time> optional_time(const char* key) const;
  Time time(const char* key) const;
  // Up to 100 letters, digits, "-", "_" and ".": ids and hashes, which stand in addresses.
  std::string word(const char* key) const;
  std::string id(const char* key) const;  // A word that can't be left out.

  template <NamedEnum E>
  E choice(const char* key) const {
    const std::optional<E> value = parse_enum<E>(text(key));
    if (!value) fail(key, "is none of the values that this version knows");
    return *value;
  }

  // For what model/json.h or the JSON library can read.
  template <typename T>
  T get(const char* key) const {
    try {
      return has(key) ? member(key).get<T>() : T();
    } catch (const Json::exception& error) {
      fail(key, std::string("has the wrong form: ") + error.what());
    }
  }

  Fields object(const char* key) const { return {member(key), path_ + key + '.'}; }
  std::vector<Fields> objects(const char* key, std::size_t most = SIZE_MAX) const;
  const Json& member(const char* key) const;

  [[noreturn]] void fail(const char* key, const std::string& problem) const;

 private:
  const Json* object_;
  std::string path_;
};

}  // namespace tw::hub
