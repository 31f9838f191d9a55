// Options that pasted benchdnn lines carry, and that change nothing here.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/input/common_options.hpp"

namespace benchjit::driver {
namespace {

// An option that accepts only the `harmless` values, or any value if that list is empty.
Option inert_option(std::string_view name, const std::vector<std::string_view>& harmless = {}) {
  const auto check = [name, harmless](std::string_view text) {
    const auto is_text = [&](std::string_view value) { return equal_ignoring_case(value, text); };
    if (text.empty() || harmless.empty() || std::ranges::any_of(harmless, is_text)) return;
    reject("{} isn't supported: --{} is accepted only as {}", excerpt(text), name, fmt::join(harmless, " or "));
  };
  return {.name = name, .choices = harmless, .set = check, .bare_value = ""};
}

}  // namespace

std::vector<Option> inert_options() {
  const std::vector<std::string_view> truth{"true", "false", "1", "0"};
  return {
      inert_option("engine", {"cpu", "cpu:0"}),
      inert_option("mode-modifier", {"P", "M", "PM", "MP"}),
      inert_option("execution-mode", {"direct"}),
      inert_option("fast-ref", truth),
      inert_option("mem-check", truth),
      inert_option("allow-enum-tags-only", truth),
      inert_option("cpu-isa-hints", {"none", "no_hints"}),
      inert_option("attr-same-pd-check", truth),
      inert_option("ctx-init"),
      inert_option("memory-kind", {"usm", "buffer", "usm_device", "usm_shared"}),
  };
}

}  // namespace benchjit::driver
