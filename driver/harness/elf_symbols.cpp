#include "driver/harness/elf_symbols.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>

namespace benchjit::driver {
namespace {

// All zeros past the file's end.
template <class Record>
Record read_next(std::istream& file) {
  Record record{};
  return file.read(reinterpret_cast<char*>(&record), sizeof record) ? record : Record{};
}

std::istream& seek(std::istream& file, std::uint64_t offset) { return file.seekg(static_cast<std::streamoff>(offset)); }

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                         std::free);
  return name ? name.get() : symbol;
}

}  // namespace

std::vector<ElfSymbol> symbols_in(const std::string& path, const std::function<bool(const Elf64_Sym&)>& is_wanted) {
  std::ifstream file(path, std::ios::binary);
  const auto header = read_next<Elf64_Ehdr>(file);
  const auto section = [&](std::uint64_t index) {
    return read_next<Elf64_Shdr>(seek(file, header.e_shoff + index * sizeof(Elf64_Shdr)));
  };
  std::vector<ElfSymbol> symbols;
  for (std::uint64_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr table = section(index);
    if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) continue;
    std::vector<Elf64_Sym> wanted;
    seek(file, table.sh_offset);
    for (std::uint64_t left = table.sh_size / sizeof(Elf64_Sym); file && left > 0; --left) {
      const auto entry = read_next<Elf64_Sym>(file);
      if (entry.st_shndx != SHN_UNDEF && entry.st_shndx < header.e_shnum && is_wanted(entry)) wanted.push_back(entry);
    }
    for (const Elf64_Sym& entry : wanted) {
      std::string name;
      std::getline(seek(file, section(table.sh_link).sh_offset + entry.st_name), name, '\0');
      symbols.push_back({demangled(name), entry, (section(entry.st_shndx).sh_flags & SHF_WRITE) != 0});
    }
  }
  return symbols;
}

const link_map* map_of(void* library) {
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &map);
  return map;
}

std::vector<Elf64_Xword> dynamic_values(const link_map& map, Elf64_Sxword tag) {
  std::vector<Elf64_Xword> values;
  for (const Elf64_Dyn* entry = map.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) values.push_back(entry->d_un.d_val);
  }
  return values;
}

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
