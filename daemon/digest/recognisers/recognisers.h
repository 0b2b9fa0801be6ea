#pragma once

#include <optional>

#include "digest/finding.h"

// One function for each format of diagnostic. rules.cpp says at which lines each is called.
namespace tw::digest {

// compilers.cpp
std::optional<Finding> compiler_error(const Evidence& evidence);
std::optional<Finding> linker_error(const Evidence& evidence);

// crashes.cpp
std::optional<Finding> sanitizer_report(const Evidence& evidence);
std::optional<Finding> failed_assertion(const Evidence& evidence);
std::optional<Finding> fatal_message(const Evidence& evidence);
std::optional<Finding> stack_dump(const Evidence& evidence);
std::optional<Finding> fatal_signal(const Evidence& evidence);

// machine.cpp
std::optional<Finding> machine_fault(const Evidence& evidence);
std::optional<Finding> missing_tool(const Evidence& evidence);

// tests.cpp
std::optional<Finding> gtest_failure(const Evidence& evidence);
std::optional<Finding> pytest_failure(const Evidence& evidence);
std::optional<Finding> verify_failure(const Evidence& evidence);
std::optional<Finding> filecheck_mismatch(const Evidence& evidence);

// tools.cpp
std::optional<Finding> cmake_error(const Evidence& evidence);
std::optional<Finding> gn_error(const Evidence& evidence);
std::optional<Finding> python_traceback(const Evidence& evidence);
std::optional<Finding> tool_error(const Evidence& evidence);
std::optional<Finding> complaint(const Evidence& evidence);
// A complaint that says nothing of its cause, and so is keyed by its test or edge.
std::optional<Finding> own_complaint(const Evidence& evidence);

}  // namespace tw::digest
