// Keeps a run's outputs from destroying files that are still wanted.

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <set>
#include <stdexcept>

#include "driver/commands/commands.hpp"
#include "driver/harness/check/dumps.hpp"
#include "driver/report/json/saved_report.hpp"

namespace benchjit::driver {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_replacing(std::string_view option, const fs::path& file, std::string_view kind) {
  reject(
      "a batch file's {0} could replace {1}, {2}; remove it, or give that {0} on the command line, before "
      "the batch file",
      option, excerpt(file.native()), kind);
}

bool is_saved_report(const std::string& path) {
  try {
    return !read_report(path).header.version.empty();
  } catch (const std::invalid_argument&) {
    return false;
  }
}

void guard_report(const std::string& path, bool is_a_listing) {
  constexpr std::array<std::string_view, 4> streams{"-", "/dev/stdout", "/dev/stderr", "/dev/null"};
  std::error_code ignored;
  if (contains(streams, path) || !fs::exists(path, ignored)) return;
  const bool is_file = fs::is_regular_file(path, ignored);
  if (is_file && fs::is_empty(path, ignored)) return;
  if (!is_file || !is_saved_report(path)) refuse_replacing("--json", path, "which isn't a benchjit report");
  if (is_a_listing) refuse_replacing("--json", path, "with a mere listing");
}

// Refuses to replace any tensor file, since nothing in one shows that benchjit wrote it.
void guard_tensor_files(const std::string& prefix) {
  const fs::path start = prefix + '.';
  const std::string stem = start.filename();
  for (const fs::path& file : fs::directory_iterator(start.parent_path() / ".")) {
    const std::string name = file.filename();
    if (name.starts_with(stem) && name.ends_with(".bin") &&
        name.find_first_of("0123456789", stem.size()) == stem.size()) {
      refuse_replacing("--dump-prefix", file.lexically_normal(), "which may be your own data");
    }
  }
}

// A disassembly's name ends in a hash of 12 digits, and its first line gives the target.
void guard_disassemblies(const fs::path& folder) {
  if (!fs::is_directory(folder)) return;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.extension() != ".asm" || file.stem().extension().native().size() != 1 + 12) continue;
    std::string line;
    if (fs::is_regular_file(file)) std::getline(std::ifstream(file), line);
    if (!line.starts_with("; --backend=")) refuse_replacing("--dump-code", file, "which isn't benchjit's disassembly");
  }
}

}  // namespace

void refuse_overwriting(const std::string& input, const std::string& output) {
  const std::string file = input == "-" ? "/dev/stdin" : input;
  std::error_code ignored;
  if (fs::is_regular_file(file, ignored) && fs::equivalent(file, output, ignored)) {
    throw std::invalid_argument("the output would replace the input " + excerpt(input) + "; name another file");
  }
}

void refuse_replacing_inputs(const RunPlan& plan, const std::string& output) {
  if (output.empty()) return;
  std::set<std::string> inputs(plan.batch_files.begin(), plan.batch_files.end());
  for (const Job& job : plan.jobs) {
    for (const Backend& backend : job.settings->backends) {
      if (backend.is_foreign() && !backend.is_peer()) inputs.insert(backend.file());
    }
    const std::string reference = job.problem->reference_function();
    if (!reference.empty()) inputs.insert(FunctionName(reference).library);
  }
  inputs.merge(given_tensor_files(plan.jobs));
  for (const std::string& input : inputs) refuse_overwriting(input, output);
}

void refuse_destroying_files(const RunPlan& plan) {
  refuse_replacing_inputs(plan, plan.options.json_path);
  BatchOutputs unguarded = plan.batch_outputs;
  if (!unguarded.json_path.empty()) guard_report(unguarded.json_path, std::ranges::all_of(plan.jobs, &Job::is_listing));
  for (const Job& job : plan.jobs) {
    const Settings& settings = *job.settings;
    if (job.is_listing()) continue;
    const std::string& prefix = settings.dump_prefix;
    const std::string& folder = settings.dump_code_folder;
    if (!prefix.empty() && unguarded.dump_prefixes.erase(prefix) != 0) guard_tensor_files(prefix);
    if (!folder.empty() && unguarded.dump_code_folders.erase(folder) != 0)
      guard_disassemblies(fs::weakly_canonical(folder));
  }
}

}  // namespace benchjit::driver
