// An oracle is the reference for one problem. Its definition is scalar code that says which values one element may
// have. Its screen is vector code that accepts most right values quickly, and leaves the others to the definition. Both
// work on a strip at a time, which is up to 2,048 elements that are neighbours in memory.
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
    // The order in which it is visited. This is its own layout, or another with the same dimensions.
    const Layout* walked;
  };

  using Visit = std::function<void(std::size_t output, Walk&)>;
  using Facts = std::vector<std::pair<std::string_view, double>>;

  virtual ~Oracle() = default;

  // Takes new inputs, and visits every strip of every output. A visit may write that strip, even in place.
  // `exact_sums` promises that the terms of the operation's sums add up without rounding.
  void evaluate(const Inputs& inputs, const Team& team, bool exact_sums, const Visit& visit);

  // Visits the strips again, reusing the sums found by `evaluate`. The inputs must be the same, but the outputs may be
  // at other addresses.
  void revisit(const Inputs& inputs, const Team& team, const Visit& visit);

  // Asks the definition. Only its answer can make a value wrong.
  Allowed allowed(std::size_t output, const Element& at, Rule rule) const;

  // Fills `sure` with values that the definition allows, for the strip that `walk` is at. It doesn't support inputs
  // whose subnormals are flushed.
  virtual void screen(std::size_t output, Walk& walk, Rule rule, Sure& sure) const = 0;

  // An optional shortcut in front of the screen: whether the output's strip holds exactly the nominal values. A screen
  // and the comparison after it read one tensor at a time. This can read them all in one loop, which is
  // faster if they come from memory. It may answer false for any reason.
  virtual bool holds_nominal_values(std::size_t /*output*/, Walk& /*walk*/) const { return false; }

  // Writes that strip's nominal values, which are the true ones rounded. If the output is walked in its own order, it
  // also writes zeros to the padding.
  void write(std::size_t output, Walk& walk) const;

  const std::vector<Output>& outputs() const { return outputs_; }
  Walker& walker() { return walker_; }

  // Named values that a mismatch shows beside the inputs, such as the mean of the row.
  virtual Facts facts(std::size_t /*output*/, const Element& /*at*/) const { return {}; }

  // The most memory that its tables take.
  virtual std::size_t working_bytes(int /*threads*/) const { return 0; }

 protected:
  // The tensors must outlive this. An output that may be written in place comes after those that share its walk.
  void add_output(const Operand& tensor) { add_output(tensor, tensor.layout); }
  void add_output(const Operand& tensor, const Layout& walked) { outputs_.push_back({&tensor, &walked}); }

  bool has_exact_sums() const { return exact_sums_; }

  // Visits every strip of the outputs from `first` on.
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
