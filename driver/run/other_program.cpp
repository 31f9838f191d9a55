// Runs repro lines in a fresh benchjit process, which may be of another build.
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "driver/base/file_descriptor.hpp"
#include "driver/base/held_signals.hpp"
#include "driver/base/text.hpp"
#include "driver/harness/fault.hpp"
#include "driver/input/tokens.hpp"
#include "driver/model/findings.hpp"
#include "driver/report/json/saved_report.hpp"
#include "driver/run/contest.hpp"

namespace benchjit::driver {
namespace {

// The files are its standard input, output and error.
pid_t start_program(const std::string& program, const std::array<MemoryFile, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (std::size_t stream = 0; stream < streams.size(); ++stream) {
    posix_spawn_file_actions_adddup2(&actions, streams[stream].descriptor(), static_cast<int>(stream));
  }
  // It would inherit the signals that are held here.
  sigset_t none{};
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  std::array<std::string, 3> words{"benchjit", "--json=-", "--batch=-"};
  const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
  pid_t process = 0;
  const int error = posix_spawn(&process, program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "can't run " + excerpt(program));
  return process;
}

// Returns its wait status.
int wait_for_end(pid_t process) {
  sigset_t ending{};
  sigemptyset(&ending);
  sigaddset(&ending, SIGCHLD);
  sigset_t before{};
  pthread_sigmask(SIG_BLOCK, &ending, &before);
  constexpr timespec tick{.tv_sec = 0, .tv_nsec = 50'000'000};
  int status = 0;
  while (waitpid(process, &status, WNOHANG) == 0) {
    // Its workers die with it, and its report would be of no use.
    if (HeldSignals::pending() != 0) kill(process, SIGKILL);
    sigtimedwait(&ending, nullptr, &tick);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (HeldSignals::pending() != 0) throw Interrupted();
  return status;
}

std::string last_words(const MemoryFile& text) {
  const std::string said = text.text();
  return printable(split(trimmed(said), '\n').back());
}

// Empty if it is damaged, since the program's own message says more than that.
std::vector<Result> results_in(const MemoryFile& report) {
  try {
    return read_report(report.path()).results;
  } catch (const std::invalid_argument&) {
    return {};
  }
}

// Status 1 is for a failure or for what couldn't run, and 2 for skipping all that a backend was given.
bool is_explained(int status, const Tally& counts) {
  if (!WIFEXITED(status)) return false;
  const int code = WEXITSTATUS(status);
  return code == 0 || (code == 1 && counts.failed + counts.missing != 0) || (code == 2 && counts.skipped != 0);
}

// The results with that repro line fail, or all of them if there is none.
void lay_blame(std::span<Result> results, const Violation& violation, const std::string& repro) {
  const bool is_known = std::ranges::count(results, repro, &Result::repro) != 0;
  for (Result& result : results) {
    if (!is_known || result.repro == repro) record_violation(result, violation);
  }
}

}  // namespace

std::vector<Result> run_in_program(const std::string& program, std::span<const std::string> lines) {
  const std::array<MemoryFile, 3> streams;
  const auto& [batch, report, text] = streams;
  std::ofstream batch_stream(batch.path());
  for (const std::string& line : lines) batch_stream << repro_marker << ' ' << line << '\n';
  batch_stream.close();
  const int status = wait_for_end(start_program(program, streams));
  std::vector<Result> results = results_in(report);
  const std::span asked = std::span(results).first(std::min(results.size(), lines.size()));
  const std::span late_crashes = std::span(results).subspan(asked.size());
  if (asked.size() != lines.size() ||
      std::ranges::any_of(late_crashes, [](const Result& result) { return result.violations.empty(); })) {
    throw std::runtime_error(
        fmt::format("{} gave no whole report; its last words were: {}", printable(program), last_words(text)));
  }
  for (const Result& crash : late_crashes) lay_blame(asked, crash.violations.front(), crash.repro);
  if (!is_explained(status, tally(results))) {
    const std::string ending =
        WIFEXITED(status) ? fmt::format("status {}", WEXITSTATUS(status)) : signal_text(WTERMSIG(status));
    lay_blame(asked,
              {ViolationKind::crash, fmt::format("its process ended with {} after its report; its last words were: {}",
                                                 ending, last_words(text))},
              "");
  }
  results.resize(lines.size());
  return results;
}

}  // namespace benchjit::driver
