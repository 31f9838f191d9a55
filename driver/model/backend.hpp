// Whose kernels run: how a backend is named, and how each sort of them is treated.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "driver/model/allowances.hpp"

namespace benchjit::driver {

// `LIB:SYMBOL` or `LIB:SYMBOL(ARGUMENTS)`. A part that is missing is empty.
struct FunctionName {
  explicit FunctionName(std::string_view text);

  std::string library;
  std::string symbol;
  std::string arguments;  // With their parentheses.
};

struct Backend {
  // Where its kernels come from. Only code that loads or makes them looks at this; the rest asks the questions below.
  enum class Source : std::uint8_t { generator, reference, plugin, function };

  Source source = Source::generator;
  std::string name = "jit";  // As the user wrote it: one of backend_names(), a plugin's path, or LIB:SYMBOL.

  // Its code is someone else's, and lies in a library.
  bool is_foreign() const { return source == Source::plugin || source == Source::function; }

  // The path of that library. Empty for our own backends.
  std::string file() const;

  // A peer is a plugin that comes with the program. It is there for comparison and isn't the code under test, so it is
  // trusted to load and not to race, and gets the loose rule.
  bool is_peer() const;
  Rule usual_rule() const { return is_peer() ? Rule::loose : Rule::full; }

  bool is_plugin() const { return source == Source::plugin; }

  // Whether it can be told an ISA and a thread count. If not, it runs once, on one thread.
  bool takes_target() const { return source != Source::function; }
  bool takes_signature() const { return source == Source::function && !has_argument_list(); }
  bool has_argument_list() const { return source == Source::function && !FunctionName(name).arguments.empty(); }

  bool operator==(const Backend&) const = default;
};

// Throws std::invalid_argument.
Backend parse_backend(std::string_view text);

// A comma list, without repeats.
std::vector<Backend> parse_backends(std::string_view text);

// The names of the backends that come with the program.
std::vector<std::string_view> backend_names();

// Whether a result's backend is a plugin or a function that doesn't come with the program.
bool is_users_backend(std::string_view name);

}  // namespace benchjit::driver
