// What the fuzzers share. Refusing an input is fine; a crash, a hang or a broken promise is not.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "driver/drivers/driver_table.hpp"
#include "driver/input/parser.hpp"
#include "driver/model/repro.hpp"

namespace benchjit::driver::fuzzing {

inline void require(bool holds) {
  if (!holds) std::abort();
}

// The path of a file in memory that holds the text, until the next call.
inline std::string file_with(std::string_view text) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, text.data(), text.size(), 0) == static_cast<ssize_t>(text.size()));
  return "/proc/self/fd/" + std::to_string(file);
}

inline RunPlan parse_batch(std::string_view text) {
  return parse_arguments(std::vector{"--batch=" + file_with(text)}, driver_table());
}

// A problem's listing line, read from a batch file, must give that problem again.
inline void require_round_trip(const Problem& problem) {
  const std::string line = listing_line(problem.describe(), false);
  const RunPlan again = parse_batch(line);
  require(listing_line(again.jobs.front().problem->describe(), false) == line);
}

inline void fuzz_descriptor(std::string_view driver_name, std::string_view descriptor) {
  const auto driver = find_named(driver_name, driver_table())->create();
  for (const Option& option : driver->options()) option.set(option.default_value);
  std::unique_ptr<const Problem> last;
  try {
    driver->expand(descriptor, [&](std::unique_ptr<const Problem> problem) { last = std::move(problem); });
  } catch (const std::invalid_argument&) {
    return;
  }
  if (last) require_round_trip(*last);
}

// Each fuzzer defines this.
void fuzz(std::string_view input);

}  // namespace benchjit::driver::fuzzing

extern "C" __attribute__((used)) inline int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  benchjit::driver::fuzzing::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
