#pragma once

#include <string>
#include <string_view>

namespace tw::digest {

// Masks what varies: numbers, addresses, folders, temporary files and the name of the test's own file.
// Identifiers stay, with their digits.
std::string mask(std::string_view text, std::string_view test_file = {});

// Empties the angle brackets, so that one fault in a template is the same for all its arguments.
std::string without_template_arguments(std::string_view text);

std::string_view base_name(std::string_view path);

// Whether the text names a file of the toolchain or the system rather than of the project.
bool names_system_file(std::string_view text);

}  // namespace tw::digest
