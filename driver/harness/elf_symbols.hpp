// Reads a library's symbols from its file, and says where in it an instruction is. The loader knows only exported
// symbols, and nothing of their binding.
#pragma once

#include <elf.h>
#include <link.h>

#include <cstdint>
#include <functional>
#include <optional>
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

struct CodeLocation {
  const char* file;       // Valid while the library is loaded.
  std::uintptr_t offset;  // As objdump and addr2line count.
};

// Nothing for generated code.
std::optional<CodeLocation> locate_code(std::uintptr_t address);

// `forward+0x1c (mine.so+0x1139)`, or the last part alone if the file has no symbol there.
std::string location_text(const CodeLocation& location);

}  // namespace benchjit::driver
