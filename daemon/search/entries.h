#pragma once

#include <string>
#include <string_view>

// The index has one entry for each spelling of a token: the token in lower case and, if it has capitals, a
// dot and their places. "getName" is "getname.8". The dot sorts before every character of a token, so all
// spellings of a word are neighbours: full: reads that range, refs: one entry, and neither needs the text.
// A token with letters outside ASCII is only folded.
namespace tw::search {

// The entries for all of the text's tokens, each once and followed by a space.
std::string entries_of(std::string_view text);

std::string entry_for(std::string_view token);

// The token that has this entry.
std::string spelling_of(std::string_view entry);

}  // namespace tw::search
