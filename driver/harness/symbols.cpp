#include "driver/harness/symbols.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>

#include <filesystem>

#include "driver/base/values.hpp"
#include "driver/model/backend.hpp"

namespace benchjit::driver {
namespace {

// A function that the linker chose among several has no entry of its own.
bool is_data(void* address) {
  Dl_info info;
  void* entry = nullptr;
  if (dladdr1(address, &info, &entry, RTLD_DL_SYMENT) == 0 || entry == nullptr) return false;
  return ELF64_ST_TYPE(static_cast<const Elf64_Sym*>(entry)->st_info) == STT_OBJECT;
}

}  // namespace

void* load_library_of(const std::string& name) {
  const auto [file, symbol, arguments] = FunctionName(name);
  if (file.empty() || symbol.empty()) refuse_value("a function", name, "LIB:SYMBOL, as in libm.so.6:expf");
  std::error_code ignored;
  const bool is_here = std::filesystem::is_regular_file(file, ignored);
  void* library = dlopen(is_here ? std::filesystem::absolute(file).c_str() : file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) reject("{} won't load: {}", name, dlerror());
  return library;
}

void* load_symbol(const std::string& name) {
  void* const library = load_library_of(name);
  const auto [file, symbol, arguments] = FunctionName(name);
  void* address = dlsym(library, symbol.c_str());
  if (address == nullptr) {
    reject("{} exports no symbol {}; in C++, declare it extern \"C\"", file, symbol);
  }
  if (is_data(address)) reject("{} is data, not a function", name);
  return address;
}

}  // namespace benchjit::driver
