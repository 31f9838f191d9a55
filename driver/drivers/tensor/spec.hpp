// What the problems of all tensor drivers have, and the options that set it.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "driver/drivers/tensor/attribute_syntax.hpp"
#include "driver/drivers/tensor/drawing.hpp"
#include "driver/drivers/tensor/syntax.hpp"
#include "driver/model/fields.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// A driver's Spec derives from this, and leaves alone what it has no option for.
struct TensorSpec {
  std::shared_ptr<const Shape> shape;
  Propagation propagation = Propagation::forward_inference;
  std::int64_t minibatch = 0;  // Replaces the first dimension, unless it is 0.
  bool in_place = false;
  Strides strides;
  Quantizations scales;
  Quantizations zero_points;
  PostOps post_ops;
  bool has_dropout = false;
  bool rounds_stochastically = false;

  Dims dims() const {
    Dims first = shape->first;
    if (minibatch != 0) first[0] = minibatch;
    return first;
  }

  // Of the tensor with this place in --strides.
  Layout strided_or(std::size_t place, const Dims& tensor, Layout tagged) const {
    if (!strides || place >= strides->size()) return tagged;
    return driver::strided_or((*strides)[place], tensor, std::move(tagged));
  }

  // In place, a result that is `any` has its source's gaps too.
  Layout result_layout(std::size_t place, const Dims& tensor, const Tag& tag, const Layout& source) const {
    return strided_or(place, tensor, in_place && tag.is_any() ? source : tag.layout_or(source));
  }

  std::string descriptor() const {
    return shape->second.empty() ? dims_text(dims()) : pair_text(dims(), shape->second);
  }

  const std::string& name() const { return shape->name; }
};

// The fields of one driver. Each function adds the next, or replaces an earlier one of the same name.
template <class Spec>
class TensorFields {
 public:
  template <class Owner, class T>
  TensorFields& add(Option option, T Owner::*member, std::type_identity_t<Reader<T>> reader, Listing listing = {}) {
    return put(field<Spec>(std::move(option), member, std::move(reader), listing));
  }

  template <class Owner, class T, std::size_t size>
  TensorFields& choice(Option option, T Owner::*member, const std::array<Choice<T>, size>& table) {
    return put(choice_field<Spec>(std::move(option), member, table));
  }

  // How `explore` draws the last one.
  TensorFields& drawn(const Draw& draw) {
    fields_[last_].option.draw = draw;
    return *this;
  }

  TensorFields& moot_if(bool (*is_moot)(const Spec&)) {
    fields_[last_].is_moot = is_moot;
    return *this;
  }

  // Makes this one count as the last.
  TensorFields& revisit(std::string_view name) {
    last_ = 0;
    while (last_ < fields_.size() && fields_[last_].option.name != name) ++last_;
    return *this;
  }

  // An option that is kept in the repro line and changes nothing else.
  TensorFields& hint(const Hint& hint, Listing listing = {Shown::when_set}) {
    const auto read = [spell = hint.spell](std::string_view text) {
      return typename Field<Spec>::Item{spell(text), [](Spec&) {}};
    };
    return put({hint.option, read, listing}).drawn([](Chance&) { return ""; });
  }

  TensorFields& direction() {
    return add({"dir", "DIR", "FWD_D", "Forward for training or for inference, or backward.",
                names_of(propagation_names)},
               &Spec::propagation, read_propagation)
        .drawn(draw_direction);
  }

  TensorFields& type(std::string_view name, std::string_view help, ElementType Spec::*member, Listing listing = {}) {
    return add({name, "TYPE", "f32", help, element_type_names()}, member, read_element_type, listing)
        .drawn(draw_types(element_type_names()));
  }

  // The default says whether it may be `any`.
  TensorFields& tag(std::string_view name, std::string_view usual, std::string_view help, Tag Spec::*member,
                    Listing listing = {}) {
    const bool may_be_any = usual == "any";
    return add({name, "TAG", usual, help, common_tags()}, member, may_be_any ? read_tag : read_source_tag, listing)
        .drawn(may_be_any ? draw_tag_or_any : draw_source_tag);
  }

  TensorFields& strides(std::string_view form) {
    return add({"strides", form, "", "Strides such as 16x1, in place of a tensor's tag. They may leave gaps."},
               &Spec::strides, [form](std::string_view text) { return read_strides(text, form); }, {Shown::when_set})
        .drawn([form](Chance& chance) { return draw_strides(chance, required_parts(form)); });
  }

  TensorFields& minibatch() {
    return add({"mb", "N", "0", "Replaces each problem's first dimension, unless it is 0."}, &Spec::minibatch,
               read_count, {Shown::in_timing_line});
  }

  TensorFields& in_place(std::string_view help = "dst is src, and diff_src is diff_dst.") {
    return add({"inplace", "BOOL", "false", help, names_of(booleans), {}, "true"}, &Spec::in_place, read_truth,
               {.varies_fastest = true})
        .drawn([](Chance& chance) { return chance.with(0.3) ? "true" : ""; });
  }

  TensorFields& hints() {
    for (const Hint& each : attribute_hints()) hint(each);
    return *this;
  }

  // With the hints.
  TensorFields& attributes() {
    constexpr Listing when_set{Shown::when_set};
    add({"attr-scales", "ARG:POLICY[:VALUE]+...", "", "Scales of src, src1 or dst: src:common:2+dst:per_dim_1."},
        &Spec::scales, read_scales, when_set)
        .drawn(draw_scales);
    add({"attr-zero-points", "ARG:POLICY[:VALUE]+...", "", "Zero points of integer tensors, written as scales are."},
        &Spec::zero_points, read_zero_points, when_set)
        .drawn(draw_zero_points);
    add({"attr-post-ops", "OP+...", "",
         "Up to 32 steps in the same kernel, each a sum, an eltwise or binary algorithm, or prelu: "
         "sum:0.5+relu:0.1+add:f32:per_oc."},
        &Spec::post_ops, read_post_ops, when_set)
        .drawn(draw_post_ops);
    hints();
    add({"attr-rounding-mode", "ARG:MODE", "", "A problem with stochastic rounding is skipped."},
        &Spec::rounds_stochastically, read_stochastic_rounding, when_set);
    return add({"attr-dropout", "P[:SEED]", "", "A problem with dropout is skipped."}, &Spec::has_dropout, read_dropout,
               when_set);
  }

  std::vector<Field<Spec>> done() { return std::move(fields_); }

 private:
  TensorFields& put(Field<Spec> field) {
    revisit(field.option.name);
    fields_.resize(std::max(fields_.size(), last_ + 1));
    fields_[last_] = std::move(field);
    return *this;
  }

  std::vector<Field<Spec>> fields_;
  std::size_t last_ = 0;
};

}  // namespace benchjit::driver
