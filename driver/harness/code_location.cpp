#include "driver/harness/code_location.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <filesystem>

#include "driver/harness/elf_symbols.hpp"

namespace benchjit::driver {

std::optional<CodeLocation> locate_code(std::uintptr_t address) {
  Dl_info info{};
  link_map* library = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0) {
    return std::nullopt;
  }
  return CodeLocation{info.dli_fname, address - library->l_addr};
}

std::string location_text(const CodeLocation& location) {
  std::string in_file =
      fmt::format("{}+{:#x}", std::filesystem::path(location.file).filename().native(), location.offset);
  const std::vector<ElfSymbol> functions = symbols_in(location.file, [&](const Elf64_Sym& symbol) {
    return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && location.offset - symbol.st_value < symbol.st_size;
  });
  if (functions.empty()) return in_file;
  return fmt::format("{}+{:#x} ({})", functions[0].name, location.offset - functions[0].entry.st_value, in_file);
}

}  // namespace benchjit::driver
