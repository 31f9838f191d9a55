#include "driver/drivers/tensor/trial.hpp"

#include "driver/drivers/tensor/backends.hpp"
#include "driver/drivers/tensor/filler.hpp"
#include "driver/drivers/tensor/probes.hpp"
#include "driver/drivers/tensor/verifier.hpp"
#include "driver/drivers/tensor/views.hpp"

namespace benchjit::driver {
namespace {

class TensorTrial final : public Trial {
 public:
  TensorTrial(std::unique_ptr<const TensorOperation> operation, const TrialContext& context)
      : operation_(std::move(operation)),
        values_(context.values),
        recent_kernels_(context.recent_kernels),
        kinds_(operation_->kinds_of_data()),
        copies_(*operation_),
        verifier_(*operation_) {}

  std::vector<Tensor> tensors() const override {
    std::vector<Tensor> tensors;
    for (const Parameter& parameter : operation_->parameters()) {
      const TensorDesc& desc = parameter.desc;
      const auto element_bytes = static_cast<std::size_t>(bytes_of(desc.type));
      const std::size_t bytes = size_in_bytes({desc.dims, parameter.stored_type, desc.layout});
      const std::size_t unpadded = size_in_bytes({desc.dims, parameter.stored_type, {desc.layout.order, {}}});
      tensors.push_back({shown_name(*operation_, tensors.size()), static_cast<int>(parameter.arg), parameter.role,
                         parameter.stored_bytes(), element_bytes, parameter.overwrites, bytes - unpadded,
                         parameter.stored_bytes() - bytes});
    }
    return tensors;
  }

  int passes() const override { return static_cast<int>(kinds_.size()); }
  Data data_of(int pass) const override { return kinds_[static_cast<std::size_t>(pass)]; }

  std::vector<Probe> probes(const Target& target, const Kernel& kernel, Probing probing) const override {
    const std::optional<DecidingData> deciding = operation_->deciding_data();
    if (!deciding) return {};
    const Parameter& src = operation_->parameters()[operation_->place_of(Arg::src)];
    const Rows rows(src.desc, deciding->reduced);
    std::vector<std::int64_t> starts = kernel.share_starts();
    for (std::int64_t& start : starts) start = offset_in_copy(src, start);
    std::vector<Probe> probes;
    for (std::vector<std::int64_t>& places :
         probing == Probing::searching ? searching_places(rows, target.threads) : telling_places(rows, starts)) {
      probes.push_back({deciding->data, std::move(places)});
    }
    return probes;
  }

  Allowances conventions() const override { return operation_->conventions(); }
  Arithmetic arithmetic() const override { return operation_->arithmetic(); }
  std::size_t working_bytes() const override { return copies_.bytes() + verifier_.working_bytes(); }
  std::size_t memo_bytes() const override { return verifier_.memo_bytes(); }

  bool drifts() const override {
    if (has_sum(operation_->attributes())) return true;
    return operation_->in_place() && !(operation_->attributes().empty() && operation_->is_steady_in_place());
  }

  std::unique_ptr<Kernel> create(const Target& target) override {
    return create_kernel(*operation_, target, recent_kernels_);
  }

  void fill(const Pass& pass, const Buffers& buffers) override {
    const Buffers dense = copies_.in_place_of(buffers);
    Filler filler(*operation_, pass, values_, dense);
    filler.fill();
    copies_.fill_gaps(pass, values_, buffers);
    copies_.scatter(DenseCopies::Side::inputs, buffers);
    verifier_.inputs_changed(std::move(filler.special_rows()));
  }

  void verify(const Pass& pass, const Target& /*target*/, const Buffers& buffers, Findings& findings) override {
    if (pass.purpose == Purpose::given) copies_.gather(DenseCopies::Side::inputs, buffers);
    copies_.gather(DenseCopies::Side::outputs, buffers);
    copies_.inspect_gaps(pass, buffers, findings);
    verifier_.verify(pass, copies_.in_place_of(buffers), findings);
    if (is_ordinary(pass)) findings.mistrust = verifier_.mistrust(pass, copies_.in_place_of(buffers));
  }

 private:
  std::unique_ptr<const TensorOperation> operation_;
  ValuePools& values_;
  RecentKernels* recent_kernels_;
  std::vector<Data> kinds_;
  DenseCopies copies_;
  TensorVerifier verifier_;
};

}  // namespace

std::unique_ptr<Trial> start_tensor_trial(std::unique_ptr<const TensorOperation> operation, TrialContext& context) {
  return std::make_unique<TensorTrial>(std::move(operation), context);
}

}  // namespace benchjit::driver
