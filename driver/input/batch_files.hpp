// Finds batch files, and keeps their nesting within bounds.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace benchjit::driver {

class BatchFiles {
 public:
  // The path of the file that `--batch=NAME` means, which counts as open until `leave`. Throws std::invalid_argument if
  // there is none, or for a cycle or a limit.
  std::string enter(std::string_view name, std::string_view driver);
  void leave() { open_.pop_back(); }

 private:
  std::filesystem::path find(std::string_view name, std::string_view driver) const;
  void refuse_cycle(const std::filesystem::path& path) const;

  std::vector<std::filesystem::path> open_;
  std::vector<std::filesystem::path> folders_;  // Of the files read so far, the latest first.
  std::size_t entered_ = 0;
};

}  // namespace benchjit::driver
