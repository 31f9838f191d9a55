// ONNX Runtime as a peer, for the forward operators that it has.
//
// Its own threads would compete for the cores with OpenMP's, which every backend shares. So if the work can be divided,
// each OpenMP thread gets a session for part of it. If not, one session runs on its own threads.
#include <cstring>
#include <deque>

#include "onnxruntime/operators.hpp"
#include "onnxruntime/products.hpp"
#include "onnxruntime/session.hpp"

namespace onnx {
namespace {

constexpr std::size_t least_share_bytes = 32 << 10;

template <class Shares, class Work>
void run_shares(Shares& shares, const Work& work) {
  if (shares.size() == 1) return work(shares[0]);
#pragma omp parallel for schedule(static)
  for (auto& share : shares) work(share);
}

// The operator for one thread's part of the result's first dimension.
Operator share_of(const Operator& whole, std::size_t share, std::size_t shares) {
  const std::size_t rows = whole.output.shape[0];
  const std::size_t first = rows * share / shares;
  Operator part = whole;
  const auto narrow = [&](Tensor& tensor) {
    const bool has_rows = tensor.shape.size() == whole.output.shape.size() && tensor.shape[0] == rows;
    if (!tensor.arg || !has_rows || tensor.serves_every_row) return;
    tensor.offset = first * peer::product(tensor.shape.begin() + 1, tensor.shape.end()) * bytes_of(tensor.type);
    tensor.shape[0] = rows * (share + 1) / shares - first;
  };
  std::ranges::for_each(part.inputs, narrow);
  narrow(part.output);
  return part;
}

class SessionsByRows {
 public:
  explicit SessionsByRows(const benchjit_problem& problem) : whole_(operator_for(problem)) {
    const std::size_t most = std::min(
        {static_cast<std::size_t>(problem.threads), whole_.output.shape[0], problem.src->bytes / least_share_bytes});
    const std::size_t shares = is_divisible(whole_) ? std::max<std::size_t>(most, 1) : 1;
    while (shares_.size() < shares) {
      shares_.emplace_back(share_of(whole_, shares_.size(), shares), args_of(problem),
                           shares == 1 ? problem.threads : 1);
    }
  }

  const char* impl() const { return whole_.name.c_str(); }

  void run(const benchjit_call& call) {
    run_shares(shares_, [&](Session& session) { session.run(call.addresses); });
  }

 private:
  Operator whole_;
  std::deque<Session> shares_;
};

// ONNX Runtime packs a model's constants when it starts a session, so new weights need new sessions. Each session
// computes some of the columns, as each of ONNX Runtime's own threads would.
class SessionsByColumns {
 public:
  explicit SessionsByColumns(const benchjit_problem& problem)
      : product_(problem), args_(args_of(problem)), dst_(place_of(BENCHJIT_ARG_DST, args_)) {
    const std::size_t most = std::min({static_cast<std::size_t>(problem.threads), product_.columns() / column_block,
                                       problem.weights->bytes * product_.rows() / least_share_bytes});
    share_count_ = std::max<std::size_t>(most, 1);
  }

  const char* impl() const { return product_.impl().c_str(); }

  static bool packs_weights() { return true; }
  static std::size_t packed_bytes() { return 0; }

  void set_weights(const benchjit_call& call) {
    shares_.clear();
    const auto start = [&](std::size_t share) {
      return share == share_count_ ? product_.columns()
                                   : product_.columns() / column_block * share / share_count_ * column_block;
    };
    for (std::size_t share = 0; share < share_count_; ++share) {
      const Columns columns{start(share), start(share + 1) - start(share)};
      const Operator part = product_.for_columns(columns, call.addresses);
      const std::size_t element_bytes = bytes_of(part.output.type);
      Share& made = shares_.emplace_back(Share{Session(part, args_, 1), columns.first * element_bytes,
                                               columns.count * element_bytes, product_.columns() * element_bytes});
      if (share_count_ > 1 && product_.rows() > 1) made.result.resize(product_.rows() * made.row_bytes);
    }
  }

  void run(const benchjit_call& call) {
    run_shares(shares_, [&](Share& share) {
      std::byte* const dst = static_cast<std::byte*>(call.dst) + share.offset;
      share.addresses.assign(call.addresses, call.addresses + args_.size());
      share.addresses[dst_] = share.result.empty() ? dst : share.result.data();
      share.session.run(share.addresses.data());
      for (std::size_t row = 0; row * share.row_bytes < share.result.size(); ++row) {
        std::memcpy(dst + row * share.pitch, &share.result[row * share.row_bytes], share.row_bytes);
      }
    });
  }

 private:
  // MLAS gives its threads multiples of this.
  static constexpr std::size_t column_block = 16;

  struct Share {
    Session session;
    std::size_t offset;  // These three are of its part of dst, in bytes.
    std::size_t row_bytes;
    std::size_t pitch;
    std::vector<std::byte> result{};  // A dense buffer for that part, since ONNX can't write to a tensor with gaps.
    std::vector<void*> addresses{};
  };

  ConstantProduct product_;
  Args args_;
  std::size_t dst_;
  std::size_t share_count_;
  std::vector<Share> shares_;
};

template <class Sessions>
const char* create_as(const benchjit_problem& problem, benchjit_kernel& kernel) {
  return peer::create_kernel<Sessions>(kernel, [&] { return std::make_unique<Sessions>(problem); });
}

const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  // ONNX Runtime chooses its own ISA, which can't be limited.
  kernel->isa = "native";
  return has_constant_weights(*problem) ? create_as<SessionsByColumns>(*problem, *kernel)
                                        : create_as<SessionsByRows>(*problem, *kernel);
}

}  // namespace
}  // namespace onnx

const benchjit_plugin* benchjit_get_plugin() {
  static constexpr benchjit_plugin plugin{BENCHJIT_PLUGIN_VERSION, BENCHJIT_EVERY_DRIVER, 0, onnx::create, 0, nullptr};
  return &plugin;
}
