# Writes OUTPUT, a C++ file that holds FILES (separated by "|") under their paths from FOLDER.
cmake_minimum_required(VERSION 3.22)
string(REPLACE "|" ";" files "${FILES}")
set(rows "")
foreach(file IN LISTS files)
  file(RELATIVE_PATH path "${FOLDER}" "${file}")
  file(SIZE "${file}" size)
  file(READ "${file}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND rows "    {\"${path}\", {\"${escaped}\", ${size}}},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include <vector>\n#include \"base/embedded.h\"\n"
  "std::span<const tw::embedded::File> tw::embedded::${NAME}() {\n"
  "  static const std::vector<File> files = {\n${rows}  };\n  return files;\n}\n")
