#include "driver/model/backend.hpp"

#include <array>
#include <filesystem>
#include <stdexcept>

#include "driver/base/installation.hpp"
#include "driver/base/values.hpp"

namespace benchjit::driver {
namespace {

constexpr std::array<Choice<Backend::Source>, 5> named_backends{{
    {"jit", Backend::Source::generator},
    {"ref", Backend::Source::reference},
    {"onednn", Backend::Source::plugin},
    {"xnnpack", Backend::Source::plugin},
    {"onnxruntime", Backend::Source::plugin},
}};

}  // namespace

FunctionName::FunctionName(std::string_view text) : library(text.substr(0, text.rfind(':'))) {
  if (library.size() < text.size()) symbol = text.substr(library.size() + 1);
}

bool Backend::is_peer() const { return is_plugin() && !is_users_backend(name); }

std::string Backend::file() const {
  if (source == Source::function) return FunctionName(name).library;
  if (is_peer()) return peer_path(name);
  return is_plugin() ? name : "";
}

Backend parse_backend(std::string_view text) {
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(text, ignored);
  // A symbol has neither a slash nor a dot, as the rest of a path with a colon in it would.
  const bool ends_in_symbol =
      text.find(':') != std::string_view::npos && FunctionName(text).symbol.find_first_of("/.") == std::string::npos;
  if (!is_file && ends_in_symbol) return {Backend::Source::function, std::string(text)};
  if (text.find('/') == std::string_view::npos && !text.ends_with(".so")) {
    const auto& row = parse_named("backend (or path of a plugin)", text, named_backends);
    return {row.value, std::string(row.name)};
  }
  if (!is_file) throw std::invalid_argument("there is no plugin file " + excerpt(text));
  return {Backend::Source::plugin, std::string(text)};
}

std::vector<std::string_view> backend_names() { return names_of(named_backends); }

bool is_users_backend(std::string_view name) { return !name.empty() && find_named(name, named_backends) == nullptr; }

}  // namespace benchjit::driver
