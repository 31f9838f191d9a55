#include "driver/run/library_destructors.hpp"

#include <dlfcn.h>
#include <link.h>

#include <vector>

namespace benchjit::driver {
namespace {

// In the order of their loading.
std::vector<const link_map*> loaded_libraries() {
  std::vector<const link_map*> libraries;
  link_map* program = nullptr;
  dlinfo(dlopen(nullptr, RTLD_NOW), RTLD_DI_LINKMAP, &program);
  for (const link_map* library = program; library != nullptr; library = library->l_next) {
    libraries.push_back(library);
  }
  return libraries;
}

}  // namespace

std::size_t count_libraries() { return loaded_libraries().size(); }

// The compiler's own entry in the array runs the library's static destructors and atexit handlers.
void run_destructors(std::size_t library) {
  const std::vector<const link_map*> libraries = loaded_libraries();
  if (library >= libraries.size()) return;
  using Destructor = void (*)();
  const Destructor* destructors = nullptr;
  std::size_t count = 0;
  for (const Elf64_Dyn* entry = libraries[library]->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_FINI_ARRAYSZ) count = entry->d_un.d_val / sizeof(Destructor);
    if (entry->d_tag != DT_FINI_ARRAY) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as integers.
    destructors = reinterpret_cast<const Destructor*>(libraries[library]->l_addr + entry->d_un.d_ptr);
  }
  while (destructors != nullptr && count > 0) destructors[--count]();
}

}  // namespace benchjit::driver
