#include "driver/run/library_destructors.hpp"

#include <dlfcn.h>
#include <link.h>

namespace benchjit::driver {

// The compiler's own entry in the array runs the library's static destructors and atexit handlers.
void run_destructors(const Backend& backend, void* library, Activity& activity) {
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &map);
  using Destructor = void (*)();
  const Destructor* destructors = nullptr;
  std::size_t count = 0;
  for (const Elf64_Dyn* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_FINI_ARRAYSZ) count = entry->d_un.d_val / sizeof(Destructor);
    if (entry->d_tag != DT_FINI_ARRAY) continue;
    destructors = reinterpret_cast<const Destructor*>(map->l_addr + entry->d_un.d_ptr);
  }
  activity.enter(Phase::unloading, {0, backend, Result{}, {}});
  while (destructors != nullptr && count > 0) destructors[--count]();
  activity.leave();
}

}  // namespace benchjit::driver
