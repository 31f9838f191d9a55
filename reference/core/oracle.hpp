// What the reference of any operation provides: a definition of what each element may be, and a screen in front of it.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "reference/core/allowed.hpp"
#include "reference/core/sure.hpp"
#include "reference/core/walk.hpp"

namespace benchjit::reference {

class Oracle {
 public:
  struct Output {
    const Operand* tensor;
    const Layout* walked;  // The order in which its values are found: its own, or another of the same dimensions.
  };

  using Visit = std::function<void(std::size_t output, Walk&)>;
  using Facts = std::vector<std::pair<std::string_view, double>>;

  virtual ~Oracle() = default;

  // Takes new inputs, and visits every strip of every output. A visit may write that strip, even in place.
  // `exact_sums` promises that the terms of the operation's sums add up without rounding.
  void evaluate(const Inputs& inputs, const Team& team, bool exact_sums, const Visit& visit);

  // The same visits, for the same inputs. The outputs may be at other addresses.
  void revisit(const Inputs& inputs, const Team& team, const Visit& visit);

  // The definition, which alone may reject a value.
  Allowed allowed(std::size_t output, const Element& at, Rule rule) const;

  // Quickly finds values that the definition allows, for the strip that `walk` is at. Not for flushed inputs.
  virtual void screen(std::size_t output, Walk& walk, Rule rule, Sure& sure) const = 0;

  // Writes the nominal values of that strip, and zero for its padding if the output is walked in its own order.
  void write(std::size_t output, Walk& walk) const;

  const std::vector<Output>& outputs() const { return outputs_; }
  Walker& walker() { return walker_; }

  // What else than its inputs helps to explain an element.
  virtual Facts facts(std::size_t /*output*/, const Element& /*at*/) const { return {}; }

  // The most memory that its tables take.
  virtual std::size_t working_bytes(int /*threads*/) const { return 0; }

 protected:
  // The tensors must outlive this. An output that may be written in place comes after those that share its walk.
  void add_output(const Operand& tensor) { add_output(tensor, tensor.layout); }
  void add_output(const Operand& tensor, const Layout& walked) { outputs_.push_back({&tensor, &walked}); }

  bool has_exact_sums() const { return exact_sums_; }

  // Outputs from `first` on.
  void visit_outputs(const Visit& visit, std::size_t first = 0);

 private:
  // An operation with sums or other tables makes them here, before the visits that need them.
  virtual void summarize_and_visit(const Visit& visit) { visit_outputs(visit); }

  virtual Allowed define(std::size_t output, const Element& at, Rule rule) const = 0;

  std::vector<Output> outputs_;
  Walker walker_;
  bool exact_sums_ = false;
};

}  // namespace benchjit::reference
