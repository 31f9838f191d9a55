// The options of the tensor drivers: a driver's name, then options and a descriptor, with blanks between them.
#include "driver/tests/fuzz/fuzzing.hpp"

void benchjit::driver::fuzzing::fuzz(std::string_view input) {
  const std::vector<std::string_view> words = split(input, ' ');
  const DriverEntry* entry = find_named(words.front(), driver_table());
  if (entry == nullptr) return;
  const auto driver = entry->create();
  const std::vector<Option> options = driver->options();
  for (const Option& option : options) option.set(option.default_value);
  std::unique_ptr<const Problem> last;
  try {
    for (const std::string_view word : std::span(words).subspan(1)) {
      const std::size_t equals = word.find('=');
      // Lists would only multiply the problems.
      if (word.find(',') != std::string_view::npos) return;
      if (const Option* option = find_named(word.substr(0, equals), options);
          option != nullptr && equals < word.size()) {
        option->set(equals + 1 == word.size() ? option->default_value : word.substr(equals + 1));
      } else {
        driver->expand(word, [&](std::unique_ptr<const Problem> problem) { last = std::move(problem); });
      }
    }
  } catch (const std::invalid_argument&) {
    return;
  }
  if (last) require_round_trip(*last);
}
