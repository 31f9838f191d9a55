// Decides what a command line asks for, and turns an exception into a message.
#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <string>
#include <vector>

#include "driver/base/output.hpp"
#include "driver/commands/commands.hpp"
#include "driver/drivers/driver_table.hpp"
#include "driver/input/option_set.hpp"
#include "driver/run/host.hpp"

namespace benchjit::driver {
namespace {

ExitStatus show(std::string_view text) {
  print_text(text);
  return ExitStatus::success;
}

bool is_bare_word(std::string_view argument) {
  return !argument.empty() && std::ranges::all_of(argument, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

// Chooses among a run, a subcommand, help and the version. Throws for bad input.
ExitStatus dispatch(std::span<const std::string> arguments) {
  if (arguments.empty()) {
    fmt::print(stderr, "{}\nbenchjit: no problem was selected; benchjit --help says more\n", usage());
    return ExitStatus::bad_input;
  }
  if (find_named(arguments[0], subcommand_table()) != nullptr) return run_subcommand(arguments);
  const auto has = [&](std::string_view flag) { return contains(arguments, flag); };
  const auto named_by = [](const std::string& argument) { return driver_named_by(argument, driver_table()); };
  const auto driver = std::ranges::find_if(arguments, named_by);
  if (has("--help") || has("-h") || arguments[0] == "help") {
    return show(driver == arguments.end() ? overall_help() : driver_help(*named_by(*driver)));
  }
  if (has("--version")) return show(fmt::format("benchjit {}\n", tool_version()));
  // The default driver's problems have digits, so a bare word is most likely a misspelt command.
  if (driver == arguments.end() && is_bare_word(arguments[0])) {
    reject("unknown command {}{}; a batch file is run with --batch=FILE", excerpt(arguments[0]),
           suggestion(arguments[0], names_of(subcommand_table())));
  }
  return run_command(arguments);
}

// Opens /dev/null in place of any closed standard stream. Otherwise the next file opened would take that stream's
// number, and receive its text. Standard output is opened read-only, so that writing to it still fails.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace
}  // namespace benchjit::driver

int main(int count, char** words) {
  using namespace benchjit::driver;
  fill_closed_streams();
  // Passing a limit on file size is then an ordinary write error, like a full disk, and the old file stays whole.
  std::signal(SIGXFSZ, SIG_IGN);
  // Turn off malloc's fast bins. Each kernel's code buffer would make it consolidate them, which takes a tenth of a
  // small problem's time.
  mallopt(M_MXFAST, 0);
  try {
    return static_cast<int>(dispatch(std::vector<std::string>(words + 1, words + count)));
  } catch (const std::bad_alloc&) {
    std::fputs("benchjit: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "benchjit: %s\n", error.what());
  }
  return static_cast<int>(ExitStatus::bad_input);
}
