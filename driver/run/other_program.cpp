#include "driver/run/other_program.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "driver/base/memory_file.hpp"
#include "driver/base/text.hpp"
#include "driver/input/tokens.hpp"
#include "driver/report/json/report_reader.hpp"

namespace benchjit::driver {
namespace {

// The files are its standard input, output and error.
void run_to_its_end(const std::string& program, const std::array<MemoryFile, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (std::size_t stream = 0; stream < streams.size(); ++stream) {
    posix_spawn_file_actions_adddup2(&actions, streams[stream].descriptor(), static_cast<int>(stream));
  }
  std::array<std::string, 3> words{"benchjit", "--json=-", "--batch=-"};
  const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
  pid_t process = 0;
  const int error = posix_spawn(&process, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "can't run " + excerpt(program));
  waitpid(process, nullptr, 0);
}

}  // namespace

std::vector<Result> run_in_program(const std::string& program, std::span<const std::string> lines) {
  const std::array<MemoryFile, 3> streams;
  const auto& [batch, report, text] = streams;
  std::ofstream batch_stream(batch.path());
  for (const std::string& line : lines) batch_stream << repro_marker << ' ' << line << '\n';
  batch_stream.close();
  run_to_its_end(program, streams);
  try {
    std::vector<Result> results = read_report(report.path()).results;
    if (results.size() == lines.size()) return results;
  } catch (const std::invalid_argument&) {
    // Its own message says more than that its report is damaged.
  }
  const std::string said = text.text();
  throw std::runtime_error(fmt::format("{} gave no whole report; its last words were: {}", printable(program),
                                       printable(split(trimmed(said), '\n').back())));
}

}  // namespace benchjit::driver
