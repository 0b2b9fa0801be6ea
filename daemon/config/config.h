#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "config/alerts.h"
#include "config/table.h"
#include "model/digest.h"
#include "model/port.h"

// The configuration file as values. docs/configuration.md explains each key.
namespace tw::config {

struct Source {
  std::string url;
  std::string branch;  // The remote's default branch when empty.
  Duration poll = std::chrono::seconds(30);
  Duration timeout = std::chrono::hours(2);
  Duration silence_timeout = std::chrono::minutes(5);
  bool submodules = true;
  std::string commit_url;
};

struct StepLimits {
  Duration timeout = std::chrono::hours(4);
  Duration silence_timeout = std::chrono::hours(1);
};

struct Prepare {
  std::string step;
  std::vector<std::string> command;
  StepLimits limits;
};

enum class Generator { Gn, CMake, None };
constexpr auto enum_names(Generator) { return std::to_array<std::string_view>({"gn", "cmake", "none"}); }

struct BuildSettings {
  std::optional<Generator> generator;  // Told from the tree when unset.
  std::optional<std::string> dir;
  std::string dotfile;
  std::string source_dir;
  std::vector<std::string> args;
  std::vector<std::string> targets;
  StepLimits limits;
  std::optional<std::int64_t> jobs;
  std::int64_t keep_going = 20;
  std::string compiler_wrapper;
  std::string compiler_wrapper_arg = "compiler_wrapper";
  std::map<std::string, std::string> env;
  std::uint64_t max_log_size = 2'000'000'000;
  Duration retry = std::chrono::seconds(30);
};

struct Test {
  std::string step;
  std::string target;  // Either this or `command`.
  std::vector<std::string> command;
  std::string label;
  std::vector<std::string> paths;
  StepLimits limits;
  std::map<std::string, std::string> env;
};

struct Selection {
  bool enabled = true;
  Duration full_run = std::chrono::hours(24);
};

struct Investigation {
  bool enabled = true;
  std::int64_t max_probes = 60;
  Duration max_time = std::chrono::hours(3);
  std::int64_t confirmations = 5;
  Duration clean_budget = std::chrono::minutes(10);
};

struct Web {
  std::string host = "127.0.0.1";
  int port = 8080;         // 0 takes any free one.
  std::string public_url;  // With no slash at the end; empty when unset.
  std::string token;       // Empty when the POST routes are off.
  std::string webhook_secret;
};

struct Search {
  bool enabled = true;
};

struct Upkeep {
  Duration keep_green_logs = std::chrono::days(30);
  Duration keep_logs = std::chrono::days(365);
  std::uint64_t max_size = 20'000'000'000;
  std::optional<std::uint64_t> min_free;  // Depends on the disk's size when unset.
};

// On a builder: the hub that its results go to.
struct Hub {
  std::string url;  // With no slash at the end.
  std::string token;
  std::filesystem::path ca_file;
  Duration interval = std::chrono::seconds(2);
};

// On a hub: a builder that may send results.
struct RemoteBuilder {
  std::string name;
  std::string token;
  Duration offline_after = std::chrono::minutes(5);
};

struct Config {
  std::filesystem::path file;
  std::string name = "default";
  std::filesystem::path state_dir;
  Source source;
  std::optional<PortSettings> port;
  std::vector<Prepare> prepare;
  BuildSettings build;
  std::vector<Test> tests;
  Selection selection;
  Investigation investigation;
  std::vector<DigestPattern> digest_patterns;
  Web web;
  Search search;
  Upkeep upkeep;
  Alerts alerts;
  std::optional<Hub> hub;
  std::vector<RemoteBuilder> builders;
  std::vector<std::string> secret_variables;

  std::filesystem::path database_file() const { return state_dir / "trunkwatch.db"; }
  std::filesystem::path index_file() const { return state_dir / "search.db"; }
  std::filesystem::path clone_dir() const { return state_dir / "clone"; }
  std::filesystem::path lock_file() const { return state_dir / "daemon.lock"; }
  std::filesystem::path doorbell_file() const { return state_dir / "doorbell"; }

  // Throws InputError unless there is something to build.
  void require_source() const;
};

// Throws InputError with the file, line, key and remedy.
Config load(const std::filesystem::path& file, Secrets secrets);

}  // namespace tw::config
