#include "driver/model/backend.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <stdexcept>

#include "driver/base/installation.hpp"
#include "driver/base/values.hpp"
#include "driver/base/vectors.hpp"
#include "driver/model/argument_list.hpp"

namespace benchjit::driver {
namespace {

constexpr std::array<Choice<Backend::Source>, 5> named_backends{{
    {"jit", Backend::Source::generator},
    {"ref", Backend::Source::reference},
    {"onednn", Backend::Source::plugin},
    {"xnnpack", Backend::Source::plugin},
    {"onnxruntime", Backend::Source::plugin},
}};

// The argument list loses its spaces and capitals, so that every spelling of it gives the same id.
Backend function_backend(std::string_view text) {
  FunctionName function(text);
  if (function.arguments.empty()) return {Backend::Source::function, std::string(text)};
  parse_argument_list(function.arguments);
  std::erase_if(function.arguments, [](unsigned char each) { return std::isspace(each) != 0; });
  return {Backend::Source::function,
          function.library + ':' + std::string(trimmed(function.symbol)) + lower_case(function.arguments)};
}

bool is_in_argument_list(std::string_view start) {
  const std::string arguments = FunctionName(start).arguments;
  return !arguments.empty() && arguments.find(')') == std::string::npos;
}

}  // namespace

FunctionName::FunctionName(std::string_view text) : library(text.substr(0, text.rfind(':'))) {
  const std::string_view rest = text.substr(std::min(library.size() + 1, text.size()));
  symbol = rest.substr(0, rest.find('('));
  arguments = rest.substr(symbol.size());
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
  // A path may have a colon too. It is LIB:SYMBOL only if the part after the colon has no slash or dot.
  const bool ends_in_symbol =
      text.find(':') != std::string_view::npos && FunctionName(text).symbol.find_first_of("/.") == std::string::npos;
  if (!is_file && ends_in_symbol) return function_backend(text);
  if (!is_file && text.find('(') != std::string_view::npos && text.find(':') == std::string_view::npos) {
    refuse_value("a backend", text, "LIB:SYMBOL(ARGUMENTS) if it has an argument list");
  }
  if (text.find('/') == std::string_view::npos && !text.ends_with(".so")) {
    const auto& row = parse_named("backend (or path of a plugin)", text, named_backends);
    return {row.value, std::string(row.name)};
  }
  if (!is_file) throw std::invalid_argument("there is no plugin file " + excerpt(text));
  return {Backend::Source::plugin, std::string(text)};
}

std::vector<Backend> parse_backends(std::string_view text) {
  std::vector<Backend> backends;
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(',', start), text.size());
    if (is_in_argument_list(text.substr(start, end - start))) {
      end = std::min(text.find(',', text.find(')', end)), text.size());
    }
    const std::string_view item = trimmed(text.substr(start, end - start));
    if (item.empty()) refuse_empty_item();
    add_once(backends, parse_backend(item));
  }
  return backends;
}

std::vector<std::string_view> backend_names() { return names_of(named_backends); }

bool is_users_backend(std::string_view name) { return !name.empty() && find_named(name, named_backends) == nullptr; }

}  // namespace benchjit::driver
