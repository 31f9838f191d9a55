#include "driver/run/rehearsal.hpp"

#include <poll.h>

#include <cstdio>
#include <exception>

#include "driver/base/held_signals.hpp"
#include "driver/base/memory_file.hpp"
#include "driver/base/stopwatch.hpp"
#include "driver/run/child.hpp"
#include "driver/run/library_destructors.hpp"

namespace benchjit::driver {

std::optional<Violation> rehearse_loading(const Backend& backend, std::optional<double> timeout_seconds,
                                          const std::function<void()>& load) {
  const MemoryFile output;
  Child child([&](int /*socket*/, Activity& activity) {
    dup2(output.descriptor(), STDOUT_FILENO);
    dup2(output.descriptor(), STDERR_FILENO);
    activity.enter(Phase::loading, {0, backend, Result{}, {}});
    try {
      const std::size_t library = count_libraries();
      load();
      // In the parent they run when its report is already written.
      activity.enter(Phase::unloading, {0, backend, Result{}, {}});
      run_destructors(library);
    } catch (const std::exception&) {
      // The parent's own attempt will say why.
    }
    activity.leave();
  });
  const double limit = timeout_seconds.value_or(10);
  const Activity& activity = child.activity();
  pollfd ending{child.socket(), POLLIN, 0};
  bool hung = false;
  for (const Stopwatch waiting; !hung && poll(&ending, 1, 50) <= 0;) {
    hung = activity.target() && (waiting.seconds() > limit || HeldSignals::pending() != 0);
  }
  const int status = child.stop();
  if (!activity.target()) return std::nullopt;
  std::fputs(output.text().c_str(), stderr);
  Violation violation = hung ? Activity::explain_hang(limit) : activity.explain_exit(status);
  violation.detail += activity.phase_text();
  return violation;
}

}  // namespace benchjit::driver
