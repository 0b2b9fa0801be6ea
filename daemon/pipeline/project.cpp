#include "pipeline/project.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/crypto.h"
#include "base/text.h"

namespace tw::pipeline {
namespace {

using config::Generator;

std::optional<Generator> detect_generator(const config::BuildSettings& build,
                                          const git::Repository& repository, const std::string& revision) {
  const auto has = [&](const std::string& folder, const std::string& name) {
    return repository.exists(revision, folder.empty() ? name : folder + "/" + name);
  };
  if (!build.dotfile.empty() || has(build.source_dir, ".gn")) return Generator::Gn;
  if (has(build.source_dir, "CMakeLists.txt")) return Generator::CMake;
  if (has(build.dir.value_or(""), "build.ninja")) return Generator::None;
  return std::nullopt;
}

std::string or_dot(const std::string& path) { return path.empty() ? "." : path; }

std::string gn_string(std::string_view text) {
  return '"' + replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "$", "\\$") + '"';
}

}  // namespace

Project::Project(const config::Config& config, const git::Repository& repository, std::string revision)
    : config_(config),
      revision_(std::move(revision)),
      generator_(config.build.generator ? config.build.generator
                                        : detect_generator(config.build, repository, revision_)),
      dir_(or_dot(config.build.dir.value_or(generator_ == Generator::None ? "" : "out"))) {}

os::Command Project::command(std::vector<std::string> arguments) const {
  os::Command command{
      .arguments = std::move(arguments), .directory = root(), .environment = config_.build.env};
  // Python would otherwise hold its output back, and look silent.
  command.environment.emplace("PYTHONUNBUFFERED", "1");
  command.environment["NINJA_STATUS"] = "[%f/%t] ";
  command.environment["TRUNKWATCH_BUILDER"] = config_.name;
  command.environment["TRUNKWATCH_REVISION"] = revision_;
  return command;
}

os::Command Project::generate() const {
  const config::BuildSettings& build = config_.build;
  if (generator_ == Generator::Gn) {
    std::vector<std::string> values = build.args;
    if (!build.compiler_wrapper.empty()) {
      values.push_back(build.compiler_wrapper_arg + "=" + gn_string(build.compiler_wrapper));
    }
    return gn("gen", {"--args=" + join(values, " ")});
  }
  std::vector<std::string> arguments{"cmake", "-S", or_dot(build.source_dir), "-B", dir_, "-G", "Ninja"};
  for (const std::string& argument : build.args) {
    const bool is_bare_variable =
        !argument.starts_with('-') && contains(argument, "=") && arguments.back() != "-D";
    arguments.push_back(is_bare_variable ? "-D" + argument : argument);
  }
  if (!build.compiler_wrapper.empty()) {
    for (const char* language : {"C", "CXX"}) {
      arguments.push_back(fmt::format("-DCMAKE_{}_COMPILER_LAUNCHER={}", language,
                                      replace_all(build.compiler_wrapper, " ", ";")));
    }
  }
  return command(std::move(arguments));
}

os::Command Project::gn(const std::string& verb, const std::vector<std::string>& arguments) const {
  os::Command gn = command({"gn", verb, "--root=" + or_dot(config_.build.source_dir)});
  if (!config_.build.dotfile.empty()) gn.arguments.push_back("--dotfile=" + config_.build.dotfile);
  gn.arguments.push_back(dir_);
  gn.arguments.insert(gn.arguments.end(), arguments.begin(), arguments.end());
  return gn;
}

os::Command Project::ninja(const std::vector<std::string>& targets, std::int64_t keep_going) const {
  os::Command ninja = command({"ninja", "-C", dir_, "-k", std::to_string(keep_going)});
  if (config_.build.jobs)
    ninja.arguments.insert(ninja.arguments.end(), {"-j", std::to_string(*config_.build.jobs)});
  if (std::ranges::any_of(targets, [](const std::string& target) { return target.starts_with('-'); })) {
    ninja.arguments.emplace_back("--");
  }
  ninja.arguments.insert(ninja.arguments.end(), targets.begin(), targets.end());
  return ninja;
}

os::Command Project::test(const config::Test& test) const {
  os::Command run =
      test.target.empty() ? command(test.command) : ninja({test.target}, config_.build.keep_going);
  for (const auto& [name, value] : test.env) run.environment[name] = value;
  return run;
}

std::string Project::fingerprint(const config::Test& test) const {
  std::vector<std::string> parts{shell_command(generate().arguments), test.target,
                                 shell_command(test.command), test.label, shell_command(test.paths)};
  for (const config::Prepare& prepare : config_.prepare) parts.push_back(shell_command(prepare.command));
  for (const auto* variables : {&config_.build.env, &test.env}) {
    for (const auto& [name, value] : *variables) parts.push_back(name + "=" + value);
  }
  return sha256_hex(shell_command(parts));
}

}  // namespace tw::pipeline
