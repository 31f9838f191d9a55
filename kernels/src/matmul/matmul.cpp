// Puts a matmul together. A call first stages its inputs, which means converting them to the form that the tiles read,
// and then runs the product. pack() stages the weights ahead of time.
#include "benchjit/matmul.hpp"

#include <optional>
#include <stdexcept>
#include <string>

#include "engine/plan/axes.hpp"
#include "matmul/product.hpp"
#include "matmul/thresholds.hpp"
#include "ops/formulas.hpp"

namespace benchjit {
namespace matmul {
namespace {

class MatmulProgram final : public engine::Callable {
 public:
  MatmulProgram(MatmulDesc desc, Isa isa, const engine::Team& team)
      : Callable(isa),
        team_(team),
        is_packed_ahead_(desc.packing == Packing::ahead),
        staging_(isa, team),
        packing_(isa, team) {
    desc = with_batches_as_rows(std::move(desc));
    if (is_better_transposed(desc, isa)) {
      generate_transposed(std::move(desc), isa);
    } else {
      generate(desc, isa);
    }
  }

  std::string_view name() const override { return name_; }

  std::vector<const Code*> code() const override {
    std::vector<const Code*> all;
    if (product_) product_->append_code(all);
    staging_.append_code(all);
    packing_.append_code(all);
    return all;
  }

  std::size_t packed_bytes() const { return static_cast<std::size_t>(packed_bytes_); }

  // The staging and the product divide their work differently, so what one hands to the other travels between cores.
  // That outweighs a light product, unless the weights' copy is so large that one thread would be slow to read it too.
  bool loses_by_threads() const {
    if (!product_) return false;
    if (product_->shares() == 1) return staging_.uses_threads();
    return copied_weights_bytes_ <= max_unshared_copy_bytes &&
           product_->effort() < engine::crossing_cost * copied_weights_bytes_;
  }

  void pack(std::span<const Argument> arguments, void* packed, Caller* caller) const {
    if (!is_packed_ahead_) throw std::invalid_argument("only a matmul with Packing::ahead packs its weights");
    if (packed == nullptr) throw std::invalid_argument("the weights were to be packed to a null address");
    require_isa();
    const auto scratch = std::make_unique_for_overwrite<std::byte[]>(
        static_cast<std::size_t>(packing_.scratch_bytes()) + engine::scratch_alignment);
    Bases bases{};
    packing_.find_buffers(arguments, aligned(scratch.get()), bases);
    bases[in_packed] = static_cast<std::byte*>(packed);
    packing_.run(0, packing_.task_count(), bases, caller);
  }

 private:
  void generate(const MatmulDesc& desc, Isa isa) {
    const Method method = choose_method(desc, isa);
    name_ = method.name();
    const bool is_ahead = desc.packing == Packing::ahead;
    const auto keep = [&](std::int64_t bytes) {
      return is_ahead ? allocate(in_packed, packed_bytes_, bytes) : staging_.room(bytes);
    };
    const Weights weights = stage_weights(desc, method, is_ahead ? packing_ : staging_, keep);
    copied_weights_bytes_ = staging_.scratch_bytes();
    if (engine::product(desc.dst.dims) == 0) return;
    const Sources sources = stage_sources(desc, method, staging_);
    const Finishing finishing(desc, method, sources, weights.column_sums, staging_);
    product_.emplace(desc, method, sources, weights, finishing, engine::Machine{isa, team_.threads(), host_caches()},
                     staging_);
    tasks_before_product_ = staging_.task_count();
    finishing.stage_result(staging_);
    require_scratch(staging_.scratch_bytes());
  }

  // The weights become the source, which the tiles read plain. So packing them is only a copy.
  void generate_transposed(MatmulDesc desc, Isa isa) {
    if (is_packed_ahead_) {
      const TensorDesc plain = in_aligned_columns(desc.weights.dims, desc.weights.type);
      const Place packed = allocate(in_packed, packed_bytes_, static_cast<std::int64_t>(size_in_bytes(plain)));
      packing_.copy(packing_.argument(Arg::weights, desc.weights), {plain, packed});
      desc.weights = plain;
      desc.packing = Packing::in_each_call;
    }
    generate(with_batches_as_rows(transposed(std::move(desc))), isa);
    staging_.rename_arguments(
        [&](Arg arg) { return arg == Arg::src && is_packed_ahead_ ? Arg::packed_weights : with_roles_swapped(arg); });
  }

  void run(std::span<const Argument> arguments, std::byte* scratch, Caller* caller) const override {
    if (!product_) return;
    Bases bases{};
    staging_.find_buffers(arguments, scratch, bases);
    if (is_packed_ahead_) bases[in_packed] = writable(engine::address_of(Arg::packed_weights, arguments));
    staging_.run(0, tasks_before_product_, bases, caller);
    product_->run(bases, team_, caller);
    staging_.run(tasks_before_product_, staging_.task_count(), bases, caller);
  }

  engine::Team team_;
  bool is_packed_ahead_;
  std::string name_;
  Staging staging_;
  Staging packing_;
  std::int64_t packed_bytes_ = 0;
  std::int64_t copied_weights_bytes_ = 0;  // In each call.
  std::optional<Product> product_;         // None if dst is empty.
  std::size_t tasks_before_product_ = 0;
};

std::shared_ptr<const MatmulProgram> program_for(const MatmulDesc& desc, const Options& options) {
  validate(desc);
  const Isa isa = ops::isa_of(options);
  const auto program = std::make_shared<MatmulProgram>(desc, isa, engine::Team(options.threads));
  return program->loses_by_threads() ? std::make_shared<MatmulProgram>(desc, isa, engine::Team(1)) : program;
}

}  // namespace
}  // namespace matmul

Matmul::Matmul(const MatmulDesc& desc, const Options& options) : Operation(matmul::program_for(desc, options)) {}

std::size_t Matmul::packed_bytes() const { return static_cast<const matmul::MatmulProgram&>(program()).packed_bytes(); }

void Matmul::pack(std::span<const Argument> arguments, void* packed, Caller* caller) const {
  static_cast<const matmul::MatmulProgram&>(program()).pack(arguments, packed, caller);
}

}  // namespace benchjit
