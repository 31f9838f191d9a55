#include "driver/harness/check/dumps.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <optional>
#include <system_error>
#include <vector>

#include "driver/base/output.hpp"
#include "driver/base/random.hpp"
#include "driver/base/text.hpp"
#include "driver/harness/check/code_audit.hpp"
#include "driver/harness/value_pools.hpp"
#include "driver/model/repro.hpp"

namespace benchjit::driver {
namespace {

// None for a problem that will be skipped.
std::vector<Tensor> tensors_of(const Problem& problem) {
  ValuePools unused(0);
  TrialContext context{0, unused};
  try {
    return problem.start(context)->tensors();
  } catch (const Declined&) {
    return {};
  }
}

std::string plain_path(const std::string& prefix, const Tensor& tensor) {
  return fmt::format("{}.{}.bin", prefix, tensor.file_id);
}

// What an output held before the call has the output's own number, and so needs another name beside it.
std::string dump_path(const std::string& prefix, std::span<const Tensor> tensors, const Tensor& tensor) {
  const bool shares_its_number = std::ranges::count(tensors, tensor.file_id, &Tensor::file_id) > 1;
  if (tensor.role == Role::output || !shares_its_number) return plain_path(prefix, tensor);
  return fmt::format("{}.{}.before.bin", prefix, tensor.file_id);
}

std::optional<std::string> given_path(const std::string& prefix, std::span<const Tensor> tensors,
                                      const Tensor& tensor) {
  if (tensor.role == Role::output) return std::nullopt;
  for (const std::string& path : {dump_path(prefix, tensors, tensor), plain_path(prefix, tensor)}) {
    if (std::filesystem::exists(path)) return path;
  }
  return std::nullopt;
}

void require_size(const std::string& path, const Tensor& tensor) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error) reject("can't read {}: {}", excerpt(path), error.message());
  if (bytes == tensor.bytes) return;
  reject("{} has {} bytes, but {} takes {} bytes, padding included", excerpt(path), bytes, tensor.name, tensor.bytes);
}

std::vector<std::string> validated_inputs(const std::string& prefix, std::span<const Tensor> tensors) {
  std::vector<std::string> given;
  std::vector<std::string> lacking;
  for (const Tensor& tensor : tensors) {
    if (const std::optional<std::string> path = given_path(prefix, tensors, tensor)) {
      require_size(given.emplace_back(*path), tensor);
    } else if (tensor.role != Role::output) {
      lacking.push_back(fmt::format("{} for {}", excerpt(plain_path(prefix, tensor)), tensor.name));
    }
  }
  if (!given.empty() || lacking.empty()) return given;
  reject("--buffer-prefix matches no file: there is no {}", fmt::join(lacking, ", nor "));
}

// Writing a given input's own file again changes nothing.
void refuse_replacing(const std::set<std::string>& given, const Settings& settings, std::span<const Tensor> tensors) {
  for (const Tensor& tensor : tensors) {
    const std::string path = dump_path(settings.dump_prefix, tensors, tensor);
    const auto is_that_file = [&](const std::string& other) {
      std::error_code ignored;
      return std::filesystem::equivalent(path, other, ignored);
    };
    if (std::ranges::none_of(given, is_that_file)) continue;
    if (!settings.buffer_prefix.empty() &&
        is_that_file(given_path(settings.buffer_prefix, tensors, tensor).value_or(""))) {
      continue;
    }
    reject("--dump-prefix would replace {}, which --buffer-prefix reads, with {}; give it another prefix",
           excerpt(path), tensor.name);
  }
}

}  // namespace

std::set<std::string> given_tensor_files(std::span<const Job> jobs) {
  std::set<std::string> given;
  for (const Job& job : jobs) {
    if (job.piece || job.settings->buffer_prefix.empty() || job.is_listing()) continue;
    const std::vector<std::string> paths = validated_inputs(job.settings->buffer_prefix, tensors_of(*job.problem));
    given.insert(paths.begin(), paths.end());
  }
  return given;
}

void validate_tensor_files(std::span<const Job> jobs) {
  const std::set<std::string> given = given_tensor_files(jobs);
  if (given.empty()) return;
  for (const Job& job : jobs) {
    if (!job.piece && !job.settings->dump_prefix.empty())
      refuse_replacing(given, *job.settings, tensors_of(*job.problem));
  }
}

void load_tensors(const std::string& prefix, std::span<const Tensor> tensors, const Buffers& buffers) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::optional<std::string> path = given_path(prefix, tensors, tensors[i]);
    if (!path) continue;
    std::ifstream file(*path, std::ios::binary);
    if (!file.read(buffers.at<char>(i), static_cast<std::streamsize>(tensors[i].bytes))) {
      throw std::runtime_error(fmt::format("can't read {} bytes from {}", tensors[i].bytes, *path));
    }
  }
}

void dump_tensors(const std::string& prefix, std::span<const Tensor> tensors, const Buffers& buffers) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::string path = dump_path(prefix, tensors, tensors[i]);
    std::ofstream file(path, std::ios::binary);
    file.write(buffers.at<char>(i), static_cast<std::streamsize>(tensors[i].bytes));
    file.close();
    if (!file) throw std::system_error(errno, std::generic_category(), "can't write " + path);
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
  Output file(std::filesystem::path(folder) / fmt::format("{}.{}.{:012x}.asm", readable, name(target.isa), hash));
  file.write(text);
  file.commit();
}

void prepare_code_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw std::system_error(error, "--dump-code: can't write in " + excerpt(folder));
}

}  // namespace benchjit::driver
