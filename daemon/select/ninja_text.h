#pragma once

#include <string>
#include <string_view>
#include <vector>

// The forms in which ninja and GN name files and targets.
namespace tw::select {

// A line of `ninja -t inputs`, which quotes for the shell.
std::string unquote_path(std::string_view line);

// The prerequisites in a Makefile-style dependency file.
std::vector<std::string> depfile_inputs(std::string_view text);

// "//llvm/test:check-llvm" is "llvm/test:check-llvm" to ninja. What is no GN label is a ninja target already.
std::string target_of_label(std::string_view label);

}  // namespace tw::select
