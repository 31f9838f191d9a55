#include "driver/harness/check/code_dump.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "driver/base/output.hpp"
#include "driver/base/random.hpp"
#include "driver/base/text.hpp"
#include "driver/harness/check/code_audit.hpp"
#include "driver/model/repro.hpp"

namespace benchjit::driver {

namespace fs = std::filesystem;

void dump_code(const std::string& folder, const Description& problem, const Target& target, const Kernel& kernel) {
  const std::vector<Instructions> functions = kernel.code();
  if (functions.empty()) return;
  const std::string identity = identity_of(problem);
  const std::string variant =
      fmt::format("--backend={} --isa={} --threads={}", target.backend.name, name(target.isa), target.threads);
  std::string text = fmt::format("; {} {}\n; {}\n", variant, identity, kernel.impl());
  for (std::size_t i = 0; i < functions.size(); ++i) {
    text += fmt::format("\n; function {}, {} bytes\n{}", i, functions[i].size(), disassemble(functions[i]));
  }
  // The readable part loses punctuation and length, so a hash keeps names apart.
  std::string readable = fmt::format("{}_{}", problem.driver, problem.descriptor).substr(0, 120);
  std::ranges::replace_if(
      readable, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  const std::uint64_t hash = derive_seed(0, identity + variant) >> 16;
  Output file(fs::path(folder) / fmt::format("{}.{}.{:012x}.asm", readable, name(target.isa), hash));
  file.write(text);
  file.commit();
}

void prepare_code_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw std::system_error(error, "--dump-code: can't write in " + excerpt(folder));
}

}  // namespace benchjit::driver
