#pragma once

#include "model/json.h"
#include "sql/database.h"

namespace tw::store {

// The value in a JSON column; an empty column gives an empty value.
template <typename T>
T json_column(const sql::Query& row, int column) {
  const auto text = row.get<std::string_view>(column);
  return text.empty() || text == "[]" ? T() : Json::parse(text).get<T>();
}

}  // namespace tw::store
