// Finds batch files, and keeps their nesting within bounds.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "driver/base/installation.hpp"
#include "driver/base/limits.hpp"
#include "driver/base/line_reader.hpp"
#include "driver/base/text.hpp"

namespace benchjit::driver {

class BatchFiles {
 public:
  // The path of the file that `--batch=NAME` means, which counts as open until `leave`. Throws std::invalid_argument if
  // there is none, or for a cycle or a limit.
  std::string enter(std::string_view name, std::string_view driver) {
    if (name.empty()) reject("it names no file: write --batch=FILE");
    const Path path = name == "-" ? Path(name) : find(name, driver);
    refuse_cycle(path);
    if (open_.size() == limits::include_depth) {
      reject("batch files nest deeper than the limit of {}", limits::include_depth);
    }
    if (++entered_ > limits::includes) {
      reject("batch files are included more than the limit of {} times", limits::includes);
    }
    open_.push_back(path);
    std::erase(folders_, path.parent_path());
    folders_.insert(folders_.begin(), path.parent_path());
    return path;
  }

  void leave() { open_.pop_back(); }

 private:
  using Path = std::filesystem::path;

  [[noreturn]] static void refuse_missing(const Path& name, const std::vector<Path>& folders) {
    std::vector<std::string> searched;
    std::vector<std::string> neighbours;
    for (const Path& folder : folders) {
      const Path place = (folder / name).has_parent_path() ? (folder / name).parent_path() : ".";
      if (std::ranges::count(searched, printable(place.native())) != 0) continue;
      searched.push_back(printable(place.native()));
      std::error_code ignored;
      for (const auto& entry : std::filesystem::directory_iterator(place, ignored))
        neighbours.push_back(entry.path().filename());
    }
    const std::vector<std::string_view> names(neighbours.begin(), neighbours.end());
    reject("no such batch file{}; looked in {}",
           suggestion(name.filename().native(), names, (name.parent_path() / "").native()), fmt::join(searched, ", "));
  }

  Path find(std::string_view name, std::string_view driver) const {
    std::vector<Path> folders{""};
    if (!open_.empty()) folders.push_back(open_.back().parent_path());
    folders.insert(folders.end(), folders_.begin(), folders_.end());
    const Path inputs = inputs_folder();
    folders.insert(folders.end(), {inputs / driver, inputs});
    Path folder_of_that_name;
    for (const Path& folder : folders) {
      std::error_code ignored;
      const std::filesystem::file_status status = std::filesystem::status(folder / name, ignored);
      if (!std::filesystem::exists(status)) continue;
      if (!std::filesystem::is_directory(status)) return folder / name;
      if (folder_of_that_name.empty()) folder_of_that_name = folder / name;
    }
    if (folder_of_that_name.empty()) refuse_missing(name, folders);
    return folder_of_that_name;  // Opening it will name the cause.
  }

  void refuse_cycle(const Path& path) const {
    const auto first = std::ranges::find_if(open_, [&](const Path& other) {
      std::error_code ignored;
      return other == path || std::filesystem::equivalent(other, path, ignored);
    });
    if (first == open_.end()) return;
    std::string cycle;
    for (auto file = first; file != open_.end(); ++file) cycle += input_name(*file) + " -> ";
    reject("include cycle: {}{}", cycle, input_name(path));
  }

  std::vector<Path> open_;
  std::vector<Path> folders_;  // Of the files read so far, the latest first.
  std::size_t entered_ = 0;
};

}  // namespace benchjit::driver
