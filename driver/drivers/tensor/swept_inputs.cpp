#include "driver/drivers/tensor/swept_inputs.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <set>

#include "driver/base/round_up.hpp"
#include "driver/base/text.hpp"
#include "driver/base/values.hpp"
#include "reference/core/vectorised.hpp"

namespace benchjit::driver {
namespace {

std::uint64_t patterns_of(reference::Type type) { return std::uint64_t{1} << 8 * bytes_of(type); }

// Zero, the least normal, one and infinity, of each sign and with the patterns on either side. These take in the ends
// of the subnormals, the greatest value, and both kinds of NaN.
std::set<std::uint64_t> special_patterns(reference::Type type) {
  std::set<std::uint64_t> patterns;
  for (const double size : {0.0, smallest_normal(type), 1.0, HUGE_VAL}) {
    for (const double value : {size, -size}) {
      const std::uint64_t bits = reference::Number::rounded(type, value).bits;
      for (const std::uint64_t near : {bits - 1, bits, bits + 1}) patterns.insert(near % patterns_of(type));
    }
  }
  return patterns;
}

}  // namespace

std::optional<Sweep> Sweep::parse(std::string_view descriptor) {
  if (!equal_ignoring_case(descriptor.substr(0, 3), "all")) return std::nullopt;
  if (descriptor.size() == 3) return Sweep{};
  if (descriptor[3] != '/') refuse_value("a sweep", descriptor, "all, or all/N for every Nth input");
  return Sweep{parse_integer<std::uint64_t>("the N of all/N", descriptor.substr(4), 1, std::uint64_t{1} << 32)};
}

std::string Sweep::descriptor() const { return stride == 1 ? "all" : fmt::format("all/{}", stride); }

std::size_t Sweep::pieces(reference::Type type) const {
  constexpr std::uint64_t least_inputs = 1 << 20;
  // Half of all integers have one of two exponents.
  const std::uint64_t most = is_floating(type) ? 256 : 2;
  return std::clamp<std::uint64_t>(std::bit_floor(patterns_of(type) / stride / least_inputs), 1, most);
}

SweptInputs::SweptInputs(const Sweep& sweep, reference::Type type, std::size_t piece)
    : type_(type), stride_(sweep.stride) {
  const std::uint64_t span = patterns_of(type) / sweep.pieces(type);
  start_ = round_up_to(piece * span, stride_);
  strided_ = (round_up_to((piece + 1) * span, stride_) - start_) / stride_;
  for (const std::uint64_t bits : special_patterns(type)) {
    if (bits / span == piece && bits % stride_ != 0) specials_.push_back(bits);
  }
}

reference::Number SweptInputs::at(std::uint64_t place) const {
  return {type_, place < strided_ ? start_ + place * stride_ : specials_[place - strided_]};
}

void SweptInputs::write(std::uint64_t first, std::size_t count, void* elements) const {
  if (bytes_of(type_) == 4 && first + count <= strided_) {
    return reference::for_each_lane(
        count, [to = static_cast<std::uint32_t*>(elements), bits = static_cast<std::uint32_t>(at(first).bits),
                stride = static_cast<std::uint32_t>(stride_)](std::size_t i) {
          to[i] = bits + static_cast<std::uint32_t>(i) * stride;
        });
  }
  for (std::size_t i = 0; i < count; ++i) at(std::min(first + i, size() - 1)).store(elements, i);
}

std::uint64_t SweptInputs::end_of_exponent(std::uint64_t first, std::uint64_t last) const {
  std::uint64_t low = first + 1;
  for (std::uint64_t high = std::min(last, strided_); low < high;) {
    const std::uint64_t middle = (low + high) / 2;
    if (is_negative(middle) == is_negative(first) && exponent_at(middle) == exponent_at(first)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

int SweptInputs::exponent_at(std::uint64_t place) const {
  const double value = at(place).value();
  if (!is_floating(type_)) return value == 0 ? -1 : std::ilogb(value);
  if (std::isfinite(value)) return std::max(std::ilogb(value), std::ilogb(smallest_normal(type_)) - 1);
  return std::ilogb(reference::Number{type_, reference::Number::rounded(type_, HUGE_VAL).bits - 1}.value()) + 1;
}

bool SweptInputs::is_negative(std::uint64_t place) const {
  return is_floating(type_) ? at(place).bits >= patterns_of(type_) / 2 : at(place).value() < 0;
}

}  // namespace benchjit::driver
