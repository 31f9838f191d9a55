#include "driver/harness/code_location.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>

#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

// All zeros past the file's end.
template <class Record>
Record read_record(std::istream& file, std::uint64_t table, std::uint64_t index) {
  Record record{};
  file.seekg(static_cast<std::streamoff>(table + index * sizeof record));
  return file.read(reinterpret_cast<char*>(&record), sizeof record) ? record : Record{};
}

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                         std::free);
  return name ? name.get() : symbol;
}

// From the file, since the loader knows only exported symbols, and a kernel is usually static.
std::optional<std::string> symbol_and_offset(const CodeLocation& location) {
  std::ifstream file(location.file, std::ios::binary);
  const auto header = read_record<Elf64_Ehdr>(file, 0, 0);
  for (std::uint64_t section = 0; section < header.e_shnum; ++section) {
    const auto table = read_record<Elf64_Shdr>(file, header.e_shoff, section);
    if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) continue;
    for (std::uint64_t index = 0; file && index < table.sh_size / sizeof(Elf64_Sym); ++index) {
      const auto symbol = read_record<Elf64_Sym>(file, table.sh_offset, index);
      const std::uint64_t offset = location.offset - symbol.st_value;
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || offset >= symbol.st_size) continue;
      const auto names = read_record<Elf64_Shdr>(file, header.e_shoff, table.sh_link);
      std::string name;
      std::getline(file.seekg(static_cast<std::streamoff>(names.sh_offset + symbol.st_name)), name, '\0');
      return fmt::format("{}+{:#x}", demangled(name), offset);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<CodeLocation> locate_code(std::uintptr_t address) {
  Dl_info info{};
  link_map* library = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0) {
    return std::nullopt;
  }
  return CodeLocation{info.dli_fname, address - library->l_addr};
}

std::string location_text(const CodeLocation& location) {
  const std::string in_file =
      fmt::format("{}+{:#x}", std::filesystem::path(location.file).filename().native(), location.offset);
  const std::optional<std::string> symbol = symbol_and_offset(location);
  return symbol ? fmt::format("{} ({})", *symbol, in_file) : in_file;
}

}  // namespace benchjit::driver
