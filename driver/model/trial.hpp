// What a driver must supply to run one problem: its tensors, its kernels, its data and its right answers.
//
// The harness does the rest. It creates a kernel for each target and audits its code. Then, for each pass, it places
// the tensors between guard pages and calls `fill`. For each kernel it fills the outputs with junk (the *poison*),
// makes a checked call, and calls `verify`. Kernels that pass are timed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "benchjit/code.hpp"
#include "benchjit/isa.hpp"
#include "benchjit/multiplier.hpp"
#include "driver/model/data_kinds.hpp"
#include "driver/model/findings.hpp"
#include "driver/model/settings.hpp"

namespace benchjit::driver {

class Plugin;
class RecentKernels;
class ValuePools;

// Weights are an input that --cold-cache=wei singles out.
enum class Role : std::uint8_t { input, weights, output };

struct Tensor {
  std::string name;
  int file_id;  // The ID in `P.ID.bin`.
  Role role;
  std::size_t bytes;      // With padding.
  std::size_t alignment;  // The least that a kernel may count on: one element.
  // For an output written in place, the input that it replaces. Only the kernel sees the two at one address.
  std::optional<std::size_t> overwrites = std::nullopt;
  std::size_t padding_bytes = 0;  // How many of `bytes` are padding, which bandwidth leaves out.
  std::size_t gap_bytes = 0;      // How many are a view's gaps, which it leaves out too.
};

inline std::size_t total_bytes(std::span<const Tensor> tensors) {
  std::size_t bytes = 0;
  for (const Tensor& tensor : tensors) bytes += tensor.bytes;
  return bytes;
}

// Enough for 32 post-ops with two tensors each, beside an operation's own and their scales and zero points.
inline constexpr std::size_t max_tensors = 80;

// Where the tensors are, in the order of Trial::tensors().
struct Buffers {
  std::array<void*, max_tensors> tensors{};
  void* scratch = nullptr;
  void* packed = nullptr;  // The kernel's packed_bytes(), aligned to 64.

  template <class Element = std::byte>
  Element* at(std::size_t tensor) const {
    return static_cast<Element*>(tensors[tensor]);
  }
};

// What one result is about.
struct Target {
  Backend backend;
  const Plugin* plugin = nullptr;  // Set for a peer or a plugin.
  Isa isa = Isa::sse41;
  int threads = 1;
  Prototype prototype = Prototype::array;  // For a plain function.
  bool may_exceed_isa = false;  // Nobody named the ISA, so someone else's kernel may use all that the CPU has.
  bool follows_onnx = false;    // For the reference, which then rounds as ONNX does.
};

// Thrown by Trial::create to skip a target, or by Problem::start to skip them all, with the reason.
struct Declined : std::runtime_error {
  explicit Declined(const std::string& reason, std::optional<std::string> isa = std::nullopt)
      : std::runtime_error(reason), isa_used(std::move(isa)) {}

  std::optional<std::string> isa_used;  // As Kernel::isa_used.
};

using Instructions = std::span<const std::uint8_t>;

// One problem on one target.
class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual std::string impl() const = 0;

  // One whole call. Each call of a generated or foreign function goes through `caller`, unless that is null.
  virtual void run(const Buffers& buffers, Caller* caller) = 0;

  // The code that is timed; a reported time is its time divided by `count`. Override it to loop inside the generated
  // code.
  virtual void repeat(const Buffers& buffers, std::int64_t count) {
    for (; count > 0; --count) run(buffers, nullptr);
  }

  // The generated functions, for the ISA audit and --dump-code.
  virtual std::vector<Instructions> code() const { return {}; }

  // Set where the kernel chose its own ISA, which need not be one of ours.
  virtual std::optional<std::string> isa_used() const { return std::nullopt; }

  virtual std::size_t scratch_bytes() const { return 0; }

  // The offsets in its source at which one thread's share ends and the next begins, where they are known.
  virtual std::vector<std::int64_t> share_starts() const { return {}; }

  // Whether it has `set_weights`, which is called outside the timing whenever the weights have new values.
  virtual bool packs_weights() const { return false; }
  virtual void set_weights(const Buffers& /*buffers*/) {}

  // The size of the memory that `set_weights` writes and `run` only reads. A kernel that packs in each call may write
  // it then.
  virtual std::size_t packed_bytes() const { return 0; }
};

// A kernel that is one generated function, whose argument is the array of the tensors' addresses.
class FunctionKernel : public Kernel {
 public:
  FunctionKernel(Code code, std::string impl) : code_(std::move(code)), impl_(std::move(impl)) {}

  std::string impl() const override { return impl_; }
  std::vector<Instructions> code() const override { return {code_.instructions()}; }
  void run(const Buffers& buffers, Caller* caller) override {
    if (caller != nullptr) return caller->call(code_.entry(), buffers.tensors.data());
    code_.entry()(buffers.tensors.data());
  }

 private:
  Code code_;
  std::string impl_;
};

enum class Purpose : std::uint8_t {
  check,
  given,  // A check in which the user's files replace some inputs after they are filled.
  timing  // Ordinary values that never become subnormal, however many calls are made.
};

// One set of input values.
struct Pass {
  Purpose purpose = Purpose::check;
  Rule rule = Rule::full;
  Allowances allowances{};
  Data data = Data::ordinary;
  int index = 0;           // Its number among the trial's passes.
  std::uint64_t seed = 0;  // From --seed, the problem and the index.
  std::byte poison{};      // Every byte of an output holds this before the call, unless it is written in place.
  // Memory of Trial::memo_bytes() in which `verify` may keep expected values for the next kernel. Empty if there is no
  // next kernel, or no room.
  std::span<std::byte> memo{};
  // An extra pass repeats one of the trial's own with a new seed: at another alignment, or after timing.
  bool extra = false;
  std::span<const std::int64_t> deciding_places{};  // Probe::places, if this pass is a probe.
  bool is_survey = false;                           // Measure the errors on each kind of data.
};

// A further pass that puts one outstanding value, such as the maximum, in each row. `places` are its positions.
struct Probe {
  Data data;
  std::vector<std::int64_t> places;

  bool operator<(const Probe& other) const { return std::tie(data, places) < std::tie(other.data, other.places); }
};

enum class Probing : std::uint8_t {
  telling,   // Only the few positions that are most likely to show a fault.
  searching  // As many positions as there is time for.
};

inline constexpr int min_passes = 3;

// What one piece of a sweep found for one kernel, over all its passes.
struct Swept {
  Accuracy accuracy;
  Findings findings;
};

// The arithmetic in one call, for an operation in which that may take longer than moving its tensors.
struct Arithmetic {
  std::uint64_t operations = 0;      // Two for each multiply-add.
  Factors narrowest = Factors::f32;  // The narrowest type that a correct kernel may multiply in.
};

// Making one must be cheap, even for a problem too large to run, and must start no threads.
class Trial {
 public:
  virtual ~Trial() = default;

  virtual std::vector<Tensor> tensors() const = 0;

  // Under --mode=I the ISA may be one that the CPU lacks. Any exception but Declined fails the target.
  virtual std::unique_ptr<Kernel> create(const Target& target) = 0;

  // Writes every byte of every input.
  virtual void fill(const Pass& pass, const Buffers& buffers) = 0;

  // Compares the outputs of one call with the reference. The inputs are as they were before the call.
  virtual void verify(const Pass& pass, const Target& target, const Buffers& buffers, Findings& findings) = 0;

  // At least min_passes. With four or more, a function is also called at every stack alignment.
  virtual int passes() const { return min_passes; }
  virtual Data data_of(int pass) const { return pass == 1 ? Data::ordinary : Data::special_values; }

  virtual std::vector<Probe> probes(const Target& /*target*/, const Kernel& /*kernel*/, Probing /*probing*/) const {
    return {};
  }

  // Which of the allowances `rounded-mean` and `onnx` make a difference to this problem.
  virtual Allowances conventions() const { return {}; }

  // `rsp` modulo 64 on entry to a checked function: 8, 24, 40 or 56.
  virtual int stack_alignment(const Pass& pass) const { return 8 + 16 * (pass.index % 4); }

  // False where a call's time has nothing to do with its tensors' sizes: there is then no `limit_ns` or bandwidth.
  virtual bool streams_tensors() const { return true; }

  virtual Arithmetic arithmetic() const { return {}; }

  // True if repeated calls in place would drive values to infinity, NaN or subnormals. The overwritten inputs are then
  // restored before each timed call, outside the timing.
  virtual bool drifts() const { return false; }

  // The memory that `fill` and `verify` need besides the tensors, if that can be large.
  virtual std::size_t working_bytes() const { return 0; }

  virtual std::size_t memo_bytes() const { return 0; }

  // For a piece of a sweep, after its last pass. `target` is the object that `verify` was given.
  virtual Swept swept(const Target& /*target*/) { return {}; }
};

struct TrialContext {
  std::uint64_t seed;                       // From --seed and the problem alone.
  ValuePools& values;                       // Outlives the trial.
  std::optional<std::size_t> piece{};       // As Job::piece.
  RecentKernels* recent_kernels = nullptr;  // Null if every kernel must be generated afresh.
};

}  // namespace benchjit::driver
