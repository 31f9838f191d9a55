#include "driver/run/rehearsal.hpp"

#include <cstdio>
#include <exception>

#include "driver/base/memory_file.hpp"
#include "driver/run/child.hpp"
#include "driver/run/library_destructors.hpp"

namespace benchjit::driver {

std::optional<Violation> rehearse_loading(const Backend& backend, std::optional<double> timeout_seconds,
                                          const std::function<void*()>& load) {
  const MemoryFile output;
  Child child([&](int /*socket*/, Activity& activity) {
    dup2(output.descriptor(), STDOUT_FILENO);
    dup2(output.descriptor(), STDERR_FILENO);
    activity.enter(Phase::loading, {0, backend, Result{}, {}});
    try {
      // In the parent they run when its report is already written.
      run_destructors(backend, load(), activity);
    } catch (const std::exception&) {
      // The parent's own attempt will say why.
    }
    activity.leave();
  });
  std::optional<Violation> violation = child.await_end(timeout_seconds.value_or(library_timeout_seconds));
  if (violation) std::fputs(output.text().c_str(), stderr);
  return violation;
}

}  // namespace benchjit::driver
