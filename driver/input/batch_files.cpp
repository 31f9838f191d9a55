#include "driver/input/batch_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "driver/base/installation.hpp"
#include "driver/base/limits.hpp"
#include "driver/base/line_reader.hpp"
#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_missing(const fs::path& name, const std::vector<fs::path>& folders) {
  std::vector<std::string> searched;
  std::vector<std::string> neighbours;
  for (const fs::path& folder : folders) {
    const fs::path place = (folder / name).has_parent_path() ? (folder / name).parent_path() : ".";
    if (std::ranges::count(searched, printable(place.native())) != 0) continue;
    searched.push_back(printable(place.native()));
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(place, ignored)) neighbours.push_back(entry.path().filename());
  }
  const std::vector<std::string_view> names(neighbours.begin(), neighbours.end());
  throw std::invalid_argument(fmt::format(
      "no such batch file{}; looked in {}",
      suggestion(name.filename().native(), names, (name.parent_path() / "").native()), fmt::join(searched, ", ")));
}

}  // namespace

std::string BatchFiles::enter(std::string_view name, std::string_view driver) {
  if (name.empty()) throw std::invalid_argument("it names no file: write --batch=FILE");
  const fs::path path = name == "-" ? fs::path(name) : find(name, driver);
  refuse_cycle(path);
  if (open_.size() == limits::include_depth) {
    throw std::invalid_argument(fmt::format("batch files nest deeper than the limit of {}", limits::include_depth));
  }
  if (++entered_ > limits::includes) {
    throw std::invalid_argument(
        fmt::format("batch files are included more than the limit of {} times", limits::includes));
  }
  open_.push_back(path);
  std::erase(folders_, path.parent_path());
  folders_.insert(folders_.begin(), path.parent_path());
  return path;
}

fs::path BatchFiles::find(std::string_view name, std::string_view driver) const {
  std::vector<fs::path> folders{""};
  if (!open_.empty()) folders.push_back(open_.back().parent_path());
  folders.insert(folders.end(), folders_.begin(), folders_.end());
  const fs::path inputs = inputs_folder();
  folders.insert(folders.end(), {inputs / driver, inputs});
  fs::path folder_of_that_name;
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    const fs::file_status status = fs::status(folder / name, ignored);
    if (!fs::exists(status)) continue;
    if (!fs::is_directory(status)) return folder / name;
    if (folder_of_that_name.empty()) folder_of_that_name = folder / name;
  }
  if (folder_of_that_name.empty()) refuse_missing(name, folders);
  return folder_of_that_name;  // Opening it will name the cause.
}

void BatchFiles::refuse_cycle(const fs::path& path) const {
  const auto first = std::ranges::find_if(open_, [&](const fs::path& other) {
    std::error_code ignored;
    return other == path || fs::equivalent(other, path, ignored);
  });
  if (first == open_.end()) return;
  std::string cycle;
  for (auto file = first; file != open_.end(); ++file) cycle += input_name(*file) + " -> ";
  throw std::invalid_argument(fmt::format("include cycle: {}{}", cycle, input_name(path)));
}

}  // namespace benchjit::driver
