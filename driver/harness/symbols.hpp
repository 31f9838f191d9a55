// Finds a function that the user names as LIB:SYMBOL.
#pragma once

#include <string>

namespace benchjit::driver {

// LIB is a file or, failing that, a name for the dynamic linker to search for. It stays loaded until the process ends.
// Throws std::invalid_argument, saying which of the two is missing.
void* load_symbol(const std::string& name);

// The handle of LIB alone.
void* load_library_of(const std::string& name);

}  // namespace benchjit::driver
