// The value of --cold-cache, as benchdnn spells it: `wei`, `all+tlb`, `all+tlb:1.5G`.
#include <fmt/format.h>

#include "driver/model/names.hpp"

namespace benchjit::driver {
namespace {

constexpr double mebibyte = 1 << 20;

std::size_t parse_tlb_bytes(std::string_view extension) {
  const std::string text = lower_case(extension);
  constexpr std::string_view prefix = "tlb:";
  if (text == "tlb") return std::size_t{1} << 30;
  if (!text.starts_with(prefix) || !(text.ends_with('m') || text.ends_with('g'))) {
    refuse_value("the extension", extension, "tlb, or tlb with a size such as tlb:512M or tlb:1.5G");
  }
  const double size = parse_real("the size", text.substr(prefix.size(), text.size() - prefix.size() - 1), 0, 1e9);
  return static_cast<std::size_t>(size * mebibyte * (text.ends_with('g') ? 1024 : 1));
}

}  // namespace

ColdCache parse_cold_cache(std::string_view text) {
  const std::size_t plus = text.find('+');
  const ColdTensors tensors = parse_named("cache mode", text.substr(0, plus), cold_tensors_names).value;
  if (plus == std::string_view::npos) return {tensors};
  if (tensors == ColdTensors::none) refuse_value("the cache mode", text, "wei or all to have an extension");
  return {tensors, parse_tlb_bytes(text.substr(plus + 1))};
}

std::string cold_cache_text(const ColdCache& cold) {
  const std::string_view tensors = name_in(cold_tensors_names, cold.tensors);
  if (cold.tlb_bytes == 0) return std::string(tensors);
  return fmt::format("{}+tlb:{}M", tensors, static_cast<double>(cold.tlb_bytes) / mebibyte);
}

}  // namespace benchjit::driver
