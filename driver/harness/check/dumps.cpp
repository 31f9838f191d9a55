#include "driver/harness/check/dumps.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "driver/base/random.hpp"
#include "driver/base/text.hpp"
#include "driver/harness/check/code_audit.hpp"
#include "driver/harness/value_pools.hpp"
#include "driver/model/repro.hpp"

namespace benchjit::driver {
namespace {

namespace fs = std::filesystem;

std::string tensor_path(const std::string& prefix, const Tensor& tensor) {
  return fmt::format("{}.{}.bin", prefix, tensor.file_id);
}

bool is_given(const std::string& prefix, const Tensor& tensor) {
  return tensor.role != Role::output && fs::exists(tensor_path(prefix, tensor));
}

void write_dump(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "can't write " + path.string());
}

}  // namespace

bool has_tensor_files(const std::string& prefix, std::span<const Tensor> tensors) {
  bool any = false;
  for (const Tensor& tensor : tensors) {
    if (prefix.empty() || !is_given(prefix, tensor)) continue;
    const std::string path = tensor_path(prefix, tensor);
    std::error_code error;
    const std::uintmax_t bytes = fs::file_size(path, error);
    if (error) throw std::invalid_argument(fmt::format("can't read {}: {}", excerpt(path), error.message()));
    if (bytes != tensor.bytes) {
      throw std::invalid_argument(fmt::format("{} has {} bytes, but {} takes {} bytes, padding included", excerpt(path),
                                              bytes, tensor.name, tensor.bytes));
    }
    any = true;
  }
  return any;
}

void validate_tensor_files(const std::string& prefix, const Problem& problem) {
  ValuePools unused(0);
  TrialContext context{0, unused};
  try {
    if (has_tensor_files(prefix, problem.start(context)->tensors())) return;
    warn(fmt::format("there is no {} for any input", excerpt(prefix + ".ID.bin")));
  } catch (const Declined&) {
    // It will be skipped.
  }
}

void load_tensors(const std::string& prefix, std::span<const Tensor> tensors, const Buffers& buffers) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!is_given(prefix, tensors[i])) continue;
    const std::string path = tensor_path(prefix, tensors[i]);
    std::ifstream file(path, std::ios::binary);
    if (!file.read(buffers.at<char>(i), static_cast<std::streamsize>(tensors[i].bytes))) {
      throw std::runtime_error(fmt::format("can't read {} bytes from {}", tensors[i].bytes, path));
    }
  }
}

void dump_tensors(const std::string& prefix, std::span<const Tensor> tensors, const Buffers& buffers) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    write_dump(tensor_path(prefix, tensors[i]), {buffers.at<char>(i), tensors[i].bytes});
  }
}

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
  write_dump(fs::path(folder) / fmt::format("{}.{}.{:012x}.asm", readable, name(target.isa), hash), text);
}

void prepare_code_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw std::system_error(error, "--dump-code: can't write in " + excerpt(folder));
}

}  // namespace benchjit::driver
