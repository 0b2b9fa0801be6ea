#pragma once

#include <functional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "pipeline/project.h"

namespace tw::pipeline {

// Questions to ninja and gn about the build folder as it stands. Paths are as ninja has them, and no
// targets means the default ones. What can't be answered throws Error.
class BuildGraph {
 public:
  using Paths = std::vector<std::string>;

  BuildGraph(const Project& project, std::stop_token stop) : project_(project), stop_(std::move(stop)) {}

  // All that the targets are made from, directly or not, but for headers.
  Paths inputs(const Paths& targets) const;
  // The files that have been made on the way to the targets, dependency files included.
  Paths products(const Paths& targets) const;
  // Each output in the dependency log with each of its headers.
  void each_dependency(const std::function<void(const std::string&, std::string_view)>& receiver) const;
  // Those that some edge makes.
  std::set<std::string> known_among(const Paths& outputs) const;
  bool is_up_to_date(const Paths& targets) const;
  // What the target stands for, behind phony and stamp edges.
  Paths final_outputs(const std::string& target) const;
  // The GN labels that depend on any of the files, which start at the clone's root.
  std::set<std::string> labels_reached(const Paths& labels, const Paths& files) const;

  void clean(const Paths& targets) const;
  // So that their edges run again.
  void remove_outputs(const Paths& outputs) const;

 private:
  void ask(const Paths& options, const Paths& targets,
           const std::function<void(std::string_view)>& receiver) const;

  const Project& project_;
  std::stop_token stop_;
};

}  // namespace tw::pipeline
