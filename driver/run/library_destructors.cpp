#include "driver/run/library_destructors.hpp"

#include "driver/harness/elf_symbols.hpp"

namespace benchjit::driver {

// The compiler's own entry in the array runs the library's static destructors and atexit handlers.
void run_destructors(const Backend& backend, void* library, Activity& activity) {
  const link_map& map = *map_of(library);
  activity.enter(Phase::unloading, {0, backend, Result{}, {}});
  for (const Elf64_Xword array : dynamic_values(map, DT_FINI_ARRAY)) {
    using Destructor = void (*)();
    const auto* const destructors = reinterpret_cast<const Destructor*>(map.l_addr + array);
    for (std::size_t left = dynamic_values(map, DT_FINI_ARRAYSZ).at(0) / sizeof(Destructor); left > 0; --left)
      destructors[left - 1]();
  }
  activity.leave();
}

}  // namespace benchjit::driver
