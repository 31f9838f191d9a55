// What a tensor driver says about one problem: its tensors, its kernel, its reference and its data. The tensor trial
// does the rest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "benchjit/attributes.hpp"
#include "driver/drivers/tensor/spec.hpp"
#include "driver/harness/recent_kernels.hpp"
#include "driver/plugins/benchjit_plugin.h"
#include "reference/core/chain.hpp"
#include "reference/core/oracle.hpp"

namespace benchjit::driver {

class Filler;

// One of an operation's tensors.
struct Parameter {
  Arg arg;
  TensorDesc desc;  // Without any gaps, and with a byte for each 4-bit element: as it is filled and verified.
  Role role;
  Dims strides{};                            // Of a view.
  std::optional<std::size_t> overwrites{};   // The input whose place this output takes.
  std::optional<std::size_t> mixed_along{};  // The dimension along which each element affects all of its row's results.
  std::optional<double> constant{};          // Its one value, if the problem gives it.
  std::uint32_t mask = 0;                    // Of an attribute's tensor, as written: it may name dimensions of size 1.
  DataType stored_type = desc.type;
  bool is_contracted = false;  // Its mixed dimension is none of the result's, whatever its size.

  // As a kernel sees it.
  TensorDesc stored() const { return {desc.dims, stored_type, {desc.layout.order, desc.layout.blocks, strides}}; }
  bool is_stored_as_filled() const { return strides.empty() && stored_type == desc.type; }
  std::size_t stored_bytes() const { return is_stored_as_filled() ? size_in_bytes(desc) : size_in_bytes(stored()); }
};

// What a plugin is told beside the tensors and the post-ops.
struct Signature {
  benchjit_driver_kind driver;
  std::string_view algorithm{};
  float alpha = 0;
  float beta = 0;
  float p = 0;
  float eps = 0;
  std::size_t axis = 0;
  std::uint32_t flags = 0;
  bool may_pack_weights = true;  // Off the clock.
  std::string_view fpmath = "strict";
  std::int64_t dynamic_quant = 0;
};

// The data in which one element of each of src's rows decides that row's result.
struct DecidingData {
  Data data;
  Dims reduced;  // A row is the elements that are reduced to one element of these dimensions.
};

// A tensor of scales or of zero points.
struct QuantizedShape {
  Dims dims;
  DataType type;
  std::uint32_t mask;
};

// A constructor throws std::invalid_argument for bad input, and Declined for a problem that is skipped. It must be
// cheap, since it runs for each problem as that is read.
class TensorOperation {
 public:
  virtual ~TensorOperation() = default;

  virtual std::unique_ptr<Kernel> generate(const Options& options, RecentKernels& recent) const = 0;
  virtual std::unique_ptr<reference::Oracle> oracle() const = 0;

  // Writes its own inputs. Those of the attributes have their values already.
  virtual void fill(Filler& filler) const = 0;

  // The data of each pass.
  virtual std::vector<Data> kinds_of_data() const = 0;

  // Whether this pass's data makes sums that have no rounding, and so just one right value.
  virtual bool has_exact_sums(const Pass& pass) const {
    return pass.data == Data::cancelling || pass.data == Data::lone_terms;
  }

  virtual std::optional<DecidingData> deciding_data() const { return std::nullopt; }

  virtual bool finds_a_mean() const { return false; }

  // Those of `rounded-mean` and `onnx` that make a difference to it.
  Allowances conventions() const;

  // Whether its timing data stays ordinary, however often a kernel runs on it in place.
  virtual bool is_steady_in_place() const { return false; }

  virtual Arithmetic arithmetic() const { return {}; }

  const Signature& signature() const { return signature_; }
  Propagation propagation() const { return propagation_; }
  bool is_backward() const { return driver::is_backward(propagation_); }
  bool in_place() const { return in_place_; }
  const Attributes& attributes() const { return attributes_; }

  // Under a sum post-op, what dst held is an input before it, with dst's own number.
  const std::vector<Parameter>& parameters() const { return parameters_; }
  bool is_argument(std::size_t place) const { return place_of(parameters_[place].arg) == place; }

  bool has(Arg arg) const;
  bool has_views() const;
  std::size_t place_of(Arg arg) const;
  const TensorDesc& desc_of(Arg arg) const { return parameters_[place_of(arg)].desc; }

  // As Problem::work: the bytes of all tensors, unless the arithmetic counts too.
  virtual std::uint64_t work() const;

 protected:
  TensorOperation(const TensorSpec& spec, const Signature& signature);

  // Special values, ordinary ones, `third` and special values again, in turn. A small problem has few chances to meet
  // each special value, so it gets more passes.
  std::vector<Data> elementwise_kinds(Data third) const;

  Parameter& add_input(Arg arg, TensorDesc desc, Role role = Role::input);
  void add_output(Arg arg, TensorDesc desc);

  // Adds the output that replaces `input` if the problem is in place, and the attributes' tensors. `sources` are those
  // that may have scales and zero points. `channels` is the dimension of `per_oc` for a binary post-op's src1; benchdnn
  // keeps to dimension 1 for every other tensor.
  void add_result(const TensorSpec& spec, Arg result, const TensorDesc& desc, Arg input,
                  std::initializer_list<Arg> sources = {Arg::src}, std::size_t channels = 1);

  // Says that the operation sums over this dimension of an input, and so of its scales and zero points.
  void contract_along(Arg input, std::size_t dim);

  // The reference's view.
  reference::Operand operand(Arg arg) const;
  std::optional<reference::Operand> operand_if_any(Arg arg) const;
  reference::Quantization quantization(Arg tensor) const;
  reference::Chain chain(std::optional<reference::ChainStep> first = std::nullopt) const;

 private:
  // Of scales, zero points or slopes.
  virtual std::uint32_t mask_of(const MaskedTensor& written) const { return written.mask; }
  virtual QuantizedShape quantized_shape(const WrittenQuantization& written, const Dims& whole) const;
  void add_quantizations(const TensorSpec& spec, const TensorDesc& dst, std::initializer_list<Arg> sources);
  void add_post_op(const WrittenPostOp& written, const TensorDesc& dst, std::size_t channels);

  Signature signature_;
  Propagation propagation_;
  bool in_place_;
  std::vector<Parameter> parameters_;
  Attributes attributes_;
};

reference::Function to_reference(const EltwiseFunction& function);
reference::BinaryKind to_reference(BinaryAlgorithm algorithm);

// Skips the problem if oneDNN doesn't define the function for its alpha and beta, or it would compute with an infinite
// one.
void require_valid(const EltwiseFunction& function);

bool has_sum(const Attributes& attributes);

std::int64_t product_of(std::span<const std::int64_t> dims);

// With 1 for each dimension that the mask leaves out.
Dims masked_dims(Dims dims, std::uint32_t mask);

// Whether each dimension is 1 or the whole's.
bool is_broadcast_to(const Dims& dims, const Dims& whole);

}  // namespace benchjit::driver
