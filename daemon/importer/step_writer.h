#pragma once

#include <filesystem>

#include "model/build.h"
#include "store/store.h"

namespace tw::importer {

// Stores the build, dated by the log's first marker, and a step with its output for each marker. All steps
// have passed or were skipped; the last may lack its end. Throws InputError for a file that is no such log.
void write_steps(store::Store& store, const std::filesystem::path& log_file, Build& build);

}  // namespace tw::importer
