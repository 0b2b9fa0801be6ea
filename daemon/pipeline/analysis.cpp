#include "pipeline/analysis.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/log.h"
#include "pipeline/reach_finder.h"
#include "select/ninja_text.h"
#include "store/incidents.h"
#include "store/passes.h"

namespace tw::pipeline {
namespace {

struct Undecided {
  const config::Test& test;
  select::Suite suite;
  select::Decision& decision;
};

select::Suite describe(const Site& site, const git::Repository& repository, const Project& project,
                       const config::Test& test) {
  select::Suite suite{.has_label = !test.label.empty(), .paths = test.paths};
  const std::optional<store::Pass> pass = store::find_pass(site.store, site.config.name, test.step);
  if (!pass || !repository.resolve(pass->revision)) return suite;
  suite.last_pass = pass->revision;
  suite.since_last_pass = now() - pass->ran_at;
  suite.failed_since = !pass->current;
  suite.settings_changed = pass->fingerprint != project.fingerprint(test);
  return suite;
}

// The scripts that the commands name are inputs too.
void add_scripts(const config::Config& config, const config::Test& test, std::vector<std::string>& paths) {
  std::vector<std::string> arguments = test.command;
  for (const config::Prepare& prepare : config.prepare) {
    arguments.insert(arguments.end(), prepare.command.begin(), prepare.command.end());
  }
  std::error_code no_path;
  for (const std::string& argument : arguments) {
    if (is_regular_file(config.clone_dir() / argument, no_path)) paths.push_back(argument);
  }
}

void add_changes(const git::Repository& repository, const std::string& from, const std::string& to,
                 select::Changes& changes) {
  for (const git::Change& change : repository.changes(from, to)) {
    changes.files.push_back(change.path);
    if (change.type != git::Change::Type::File) changes.opaque_file = change.path;
  }
  std::ranges::sort(changes.files);
  changes.files.erase(std::ranges::unique(changes.files).begin(), changes.files.end());
}

std::string gn_label(const config::Test& test) { return "//" + select::target_of_label(test.label); }

// gn knows inputs that ninja doesn't: data files, and headers that no source includes yet.
void ask_gn(const BuildGraph& graph, const select::Changes& changes, const std::vector<Undecided>& suites) {
  const auto is_in_question = [](const Undecided& each) {
    return !each.decision.run && each.test.label.starts_with("//");
  };
  std::vector<std::string> labels;
  for (const Undecided& each : suites) {
    if (is_in_question(each)) labels.push_back(gn_label(each.test));
  }
  if (labels.empty()) return;
  const std::set<std::string> reached = graph.labels_reached(labels, changes.files);
  for (const Undecided& each : suites) {
    if (is_in_question(each) && reached.contains(gn_label(each.test))) {
      each.decision = {.run = true, .reason = "gn analyze finds that the changes reach " + each.test.label};
    }
  }
}

void ask_graph(const Site& site, const Project& project, const select::Changes& changes,
               const std::vector<Undecided>& suites) {
  const BuildGraph graph(project, site.stop);
  ReachFinder finder(project, graph, changes.files);
  const std::set<std::string> generator_inputs = finder.of_generator();
  for (const Undecided& each : suites) {
    std::vector<std::string> targets = targets_of(site.config, each.test);
    if (!each.test.target.empty() && !each.test.label.empty() &&
        project.generator() == config::Generator::Gn) {
      targets.push_back(select::target_of_label(each.test.label));
    }
    select::Reach reach = finder.of(targets, ReachFinder::Wanted::Any);
    reach.files.insert(generator_inputs.begin(), generator_inputs.end());
    each.decision = select::decide_by_graph(each.suite, changes, reach);
  }
  if (project.generator() == config::Generator::Gn) ask_gn(graph, changes, suites);
}

}  // namespace

std::vector<std::string> targets_of(const config::Config& config, const config::Test& test) {
  if (!test.target.empty()) return {test.target};
  if (!test.label.empty()) return {select::target_of_label(test.label)};
  return config.build.targets;
}

void forget_result(const Project& project, const config::Test& test, const std::stop_token& stop) {
  if (test.target.empty()) return;
  try {
    const BuildGraph graph(project, stop);
    graph.remove_outputs(graph.final_outputs(test.target));
  } catch (const Error& error) {
    // The step itself is about to fail in the same way, where people will see it.
    log::warning("{}: {}", test.step, error.what());
  }
}

std::vector<select::Decision> select_tests(const Site& site, const git::Repository& repository,
                                           const Project& project, const std::string& revision) {
  std::vector<select::Decision> decisions(site.config.tests.size());
  std::map<std::string, std::vector<Undecided>> by_last_pass;
  for (std::size_t index = 0; index < decisions.size(); ++index) {
    const config::Test& test = site.config.tests[index];
    select::Suite suite = describe(site, repository, project, test);
    if (auto decision = select::decide_by_history(suite, site.config.selection.full_run)) {
      decisions[index] = *decision;
      continue;
    }
    add_scripts(site.config, test, suite.paths);
    by_last_pass[suite.last_pass].push_back({test, suite, decisions[index]});
  }

  for (const auto& [last_pass, suites] : by_last_pass) {
    select::Changes changes;
    add_changes(repository, last_pass, revision, changes);
    std::vector<Undecided> left;
    for (const Undecided& each : suites) {
      const auto decision = select::decide_by_paths(each.suite, changes);
      decision ? void(each.decision = *decision) : left.push_back(each);
    }
    if (left.empty()) continue;
    try {
      // What only tests need may still be as a probe has built it, and so may its headers in the dependency
      // log.
      const auto probed =
          store::revision_probed_since(site.store, site.config.name, now() - left[0].suite.since_last_pass);
      if (probed) add_changes(repository, *probed, last_pass, changes);
      ask_graph(site, project, changes, left);
    } catch (const Error& error) {
      for (const Undecided& each : left) {
        each.decision = {.run = true, .reason = std::string("the graph can't be read: ") + error.what()};
      }
    }
  }
  return decisions;
}

}  // namespace tw::pipeline
