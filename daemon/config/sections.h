#pragma once

#include "config/config.h"
#include "config/table.h"

// Readers of the configuration's larger tables.
namespace tw::config {

Source read_source(Table table);
PortSettings read_port(Table table, const Source& source);
BuildSettings read_build(Table table);
std::vector<Prepare> read_prepare(std::vector<Table> tables, const BuildSettings& build);
std::vector<Test> read_tests(std::vector<Table> tables, const BuildSettings& build);
std::optional<Hub> read_hub(Table& root);
std::vector<RemoteBuilder> read_builders(Table& root, const Web& web);

// Fails at `key` unless `name` can be a builder's.
void check_builder_name(const Table& table, const std::string& key, const std::string& name);

// An http or https address, with no slash at its end.
std::optional<std::string> read_http_url(Table& table, const std::string& key);

}  // namespace tw::config
