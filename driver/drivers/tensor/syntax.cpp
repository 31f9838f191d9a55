#include "driver/drivers/tensor/syntax.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <stdexcept>

#include "driver/base/escape.hpp"
#include "driver/base/limits.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {
namespace {

constexpr std::size_t types_with_kernels = 8;

constexpr std::array<ElementType, 14> element_types{{
    {"f32", DataType::f32},
    {"bf16", DataType::bf16},
    {"f16", DataType::f16},
    {"s32", DataType::s32},
    {"s8", DataType::s8},
    {"u8", DataType::u8},
    {"f8_e5m2", DataType::f8_e5m2},
    {"f8_e4m3", DataType::f8_e4m3},
    {"f64", std::nullopt},
    {"s4", DataType::s4},
    {"u4", DataType::u4},
    {"f4_e2m1", std::nullopt},
    {"f4_e3m0", std::nullopt},
    {"e8m0", std::nullopt},
}};

std::string parse_problem_name(std::string_view text) {
  if (text.size() >= 2 && text.starts_with('"') && text.ends_with('"')) text = text.substr(1, text.size() - 2);
  if (text.size() > limits::name_bytes) reject("the name is longer than the limit of {} bytes", limits::name_bytes);
  if (std::ranges::any_of(text, is_control)) reject("a name can't hold a control character");
  if (!is_utf8(text)) reject("the name is in another encoding than UTF-8; save it as UTF-8");
  return std::string(text);
}

}  // namespace

void skip_invalid(std::string_view cause) { throw Declined(fmt::format("invalid case: {}", cause)); }
void skip_left_out(std::string_view feature) { throw Declined(fmt::format("not supported: {}", feature)); }

void require_finite(std::string_view parameter, double value) {
  if (std::isinf(value)) skip_left_out(fmt::format("an infinite {}", parameter));
}

Spelt<Propagation> read_propagation(std::string_view text) {
  const auto& [spelling, propagation] = parse_named("dir", text, propagation_names);
  return {propagation, std::string(spelling)};
}

Dims parse_dims(std::string_view text, std::string_view each_is) {
  const std::string small = lower_case(text);
  const std::vector<std::string_view> parts = split(small, 'x');
  if (parts.size() > max_rank) reject("the rank is {}, but must be 1 to {}", parts.size(), max_rank);
  return each_of(parts, [&](auto part) { return parse_integer<std::int64_t>(each_is, part); });
}

// As in benchdnn, the underscore before a name's `n` may be left out.
std::shared_ptr<const Shape> parse_shape(std::string_view descriptor, std::string_view form, std::string_view example) {
  const std::string_view sizes = descriptor.substr(0, descriptor.find_first_of("_nN"));
  std::string_view named = descriptor.substr(sizes.size());
  const bool has_name = !named.empty();
  if (named.starts_with('_')) named.remove_prefix(1);
  const std::vector<std::string_view> tensors = split(sizes, ':');
  if (tensors.size() < required_parts(form) || tensors.size() > split(form, ':').size() || sizes.empty() ||
      (has_name && !equal_ignoring_case(named.substr(0, 1), "n"))) {
    reject("this driver's problems are {0} or {0}_n\"name\", as in {1}", form, example);
  }
  Shape shape{parse_dims(tensors[0]), {}, has_name ? parse_problem_name(named.substr(1)) : ""};
  if (tensors.size() == 3) shape.third = parse_dims(tensors[2]);
  if (tensors.size() >= 2) {
    shape.second = parse_dims(tensors[1]);
    if (shape.second.size() > shape.first.size()) {
      reject("the second tensor's rank is {}, but must not be above the first's, {}", shape.second.size(),
             shape.first.size());
    }
    shape.second_rank = shape.second.size();
    shape.second.resize(shape.first.size(), 1);
  }
  return std::make_shared<const Shape>(std::move(shape));
}

std::string dims_text(const Dims& dims) { return fmt::to_string(fmt::join(dims, "x")); }

Dims broadcast_dims(Dims first, const Dims& second) {
  for (std::size_t dim = 0; dim < first.size(); ++dim) {
    if (first[dim] == 1) first[dim] = second[dim];
  }
  return first;
}

DataType ElementType::get_maybe_four_bit() const {
  if (!type) skip_left_out(name.starts_with("f4") ? "4-bit floats" : name);
  return *type;
}

DataType ElementType::get() const {
  if (is_four_bit(get_maybe_four_bit())) skip_left_out("4-bit types");
  return *type;
}

std::vector<std::string_view> element_type_names() {
  return names_of(std::span(element_types).first<types_with_kernels>());
}

Spelt<ElementType> read_element_type(std::string_view text) {
  const ElementType& type = parse_named("type", text, element_types);
  return {type, std::string(type.name)};
}

// Capitals mark blocked dimensions, so only a tag without blocks can be written all in them.
Tag::Tag(std::string_view text) {
  if (equal_ignoring_case(text, "any")) return;
  const bool all_capitals = std::ranges::all_of(text, [](char letter) { return letter >= 'A' && letter <= 'Z'; });
  spelling_ = std::make_shared<const Spelling>(Spelling{all_capitals ? lower_case(text) : std::string(text)});
  if (is_any()) return;
  try {
    // Every tag that is well formed fits rank 1, if it has the first dimension at all.
    layout(1);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(printable(error.what()) + suggestion(text, common_tags()));
  }
}

Layout Tag::layout(std::size_t rank) const {
  std::optional<Layout>& known = spelling_->layouts.at(rank);
  if (!known) known = layout_from_tag(spelling_->text, rank);
  return *known;
}

std::vector<std::string_view> common_tags() {
  return {"abx", "axb",  "aBx4b", "aBx8b", "aBx16b", "ABx16a16b", "any",     "nc",      "ncw",
          "nwc", "nchw", "nhwc",  "ncdhw", "ndhwc",  "nChw8c",    "nChw16c", "nCdhw16c"};
}

Spelt<Tag> read_tag(std::string_view text) {
  const Tag tag(text);
  return {tag, std::string(tag.text())};
}

Spelt<Tag> read_source_tag(std::string_view text) {
  Spelt<Tag> tag = read_tag(text);
  if (tag.value.is_any()) reject("this tensor can't be '{}': give it a tag, such as abx", tag.text);
  return tag;
}

std::array<std::string_view, 2> split_pair(std::string_view what, std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() > 2) refuse_value(what, text, "two with a colon between them, or one");
  return {parts[0], parts.size() == 2 ? parts[1] : ""};
}

Spelt<TagPair> read_tag_pair(std::string_view text) {
  const auto [first, second] = split_pair("the pair of tags", text);
  const Spelt<Tag> a = read_source_tag(first);
  const Spelt<Tag> b = read_tag(first.size() == text.size() ? "any" : second);
  return {{a.value, b.value}, a.text + ':' + b.text};
}

std::size_t required_parts(std::string_view form) { return split(form.substr(0, form.find('[')), ':').size(); }

Spelt<Strides> read_strides(std::string_view text, std::string_view form) {
  if (text.find_first_not_of(':') == std::string_view::npos) return {nullptr, ""};
  auto all = each_of(split(text, ':'), [](auto part) { return part.empty() ? Dims() : parse_dims(part, "a stride"); });
  if (all.size() < required_parts(form) || all.size() > split(form, ':').size()) {
    refuse_value("the value", text, fmt::format("{}, where each is a list such as 12x4x1, or nothing", form));
  }
  return {std::make_shared<const std::vector<Dims>>(std::move(all)), lower_case(text)};
}

Layout strided_or(const Dims& strides, const Dims& dims, Layout tagged) {
  if (strides.empty()) return tagged;
  if (strides.size() != dims.size()) {
    reject("the strides {} are not of the rank of {}", dims_text(strides), dims_text(dims));
  }
  try {
    return strided_layout(dims, strides);
  } catch (const std::invalid_argument& error) {
    skip_invalid(error.what());
  }
}

Spelt<float> read_float(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const float value = std::strtof(terminated.c_str(), &end);
  const bool overflows = errno == ERANGE && std::isinf(value);
  const std::string_view suffix = text.substr(static_cast<std::size_t>(end - terminated.c_str()));
  if (suffix == text || !(suffix.empty() || equal_ignoring_case(suffix, "f")) || overflows || std::isnan(value)) {
    refuse_value("the value", text, "a number that an f32 can hold, such as 0.5, 1e-6 or inf");
  }
  return {value, fmt::to_string(value)};
}

Spelt<bool> read_truth(std::string_view text) {
  const bool value = parse_bool(text);
  return {value, std::string(name_in(booleans, value))};
}

Spelt<std::int64_t> read_count(std::string_view text) {
  const auto value = parse_integer<std::int64_t>("the value", text);
  return {value, std::to_string(value)};
}

}  // namespace benchjit::driver
