// Reads a library's symbols from its file. The loader knows only exported ones, and nothing of their binding.
#pragma once

#include <elf.h>
#include <link.h>

#include <functional>
#include <string>
#include <vector>

namespace benchjit::driver {

struct ElfSymbol {
  std::string name;  // Demangled.
  Elf64_Sym entry;
  bool is_writable;
};

// Those that the file defines and `is_wanted` picks, from both of its tables. None if it can't be read.
std::vector<ElfSymbol> symbols_in(const std::string& path, const std::function<bool(const Elf64_Sym&)>& is_wanted);

// Of a handle from dlopen.
const link_map* map_of(void* library);

// The values of that tag in a loaded library's dynamic section.
std::vector<Elf64_Xword> dynamic_values(const link_map& map, Elf64_Sxword tag);

}  // namespace benchjit::driver
