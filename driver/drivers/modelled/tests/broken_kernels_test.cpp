// Subtly wrong kernels, each of which its driver must catch, and as the right kind of fault.
#include <gmock/gmock.h>

#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "driver/base/values.hpp"
#include "driver/drivers/modelled/entries.hpp"
#include "driver/drivers/modelled/tests/running.hpp"
#include "driver/drivers/pushpop/kernel.hpp"
#include "driver/drivers/simd/plan.hpp"

namespace benchjit::driver {
namespace {

using emit::RegisterList;

// The tensor of the first mismatch, `abi`, `memory`, or `nothing` for a pass.
std::string fault_in(const Result& result) {
  if (result.status == Status::passed) return "nothing";
  if (result.violations.empty()) {
    return result.mismatches.first.empty() ? result.reason : result.mismatches.first[0].tensor;
  }
  const Violation& violation = result.violations[0];
  if (violation.kind == ViolationKind::abi) return "abi";
  return violation.kind == ViolationKind::memory ? "memory" : violation.detail;
}

template <class Broken>
std::string pushpop_fault(Isa isa, std::string_view set, Body body = Body::clobber) {
  const auto broken = [](Style, emit::Generator& g) -> std::unique_ptr<Saver> { return std::make_unique<Broken>(g); };
  const PushpopSpec spec{std::make_shared<PushpopDescriptor>(parse_pushpop_descriptor(set)), Style::list, body, 8,
                         broken};
  return fault_in(result_of_spec(spec, isa));
}

struct SwapsPopOrder : Saver {
  using Saver::Saver;
  void pop(const RegisterList& registers) override {
    g_.pop(registers);
    const auto general = std::ranges::find_if(registers, [](const Xbyak::Reg& reg) { return reg.isREG(); });
    if (general == registers.end() || general + 1 == registers.end() || !general[1].isREG()) return;
    Xbyak::CodeGenerator& raw = g_;
    raw.push(general[0]);
    raw.push(general[1]);
    raw.pop(general[0]);
    raw.pop(general[1]);
  }
};

struct RestoresHalf : Saver {
  using Saver::Saver;
  void push(const RegisterList& registers) override { g_.push(registers[0]); }
  void pop(const RegisterList& registers) override {
    g_.pop(registers[0]);
    const Xbyak::Xmm low(registers[0].getIdx());
    g_.encodes(Encoding::legacy) ? g_.movq(low, low) : g_.vmovaps(low, low);
  }
};

struct SavesSixteenMaskBits : Saver {
  using Saver::Saver;
  void push(const RegisterList& registers) override {
    g_.lea(g_.rsp, g_.ptr[g_.rsp - 8]);
    g_.kmovw(g_.ptr[g_.rsp], Xbyak::Opmask(registers[0].getIdx()));
  }
  void pop(const RegisterList& registers) override {
    g_.kmovw(Xbyak::Opmask(registers[0].getIdx()), g_.ptr[g_.rsp]);
    g_.lea(g_.rsp, g_.ptr[g_.rsp + 8]);
  }
};

// Saves one general register at `offset` from rsp, which it leaves where it is.
template <int offset>
struct SavesInPlace : Saver {
  using Saver::Saver;
  Xbyak::Address saved() const { return g_.ptr[g_.rsp + static_cast<std::size_t>(offset)]; }
  void push(const RegisterList& registers) override { g_.mov(saved(), registers[0]); }
  void pop(const RegisterList& registers) override { g_.mov(registers[0], saved()); }
};

struct ChangesFlags : Saver {
  using Saver::Saver;
  void pop(const RegisterList& registers) override {
    g_.pop(registers);
    g_.add(g_.rsp, 0);
  }
};

struct MisalignsCall : Saver {
  using Saver::Saver;
  void call(const emit::Call& call, const RegisterList& live) override {
    const emit::StackScope saved = g_.push_for_scope(live);
    g_.sub(g_.rsp, 8);
    emit::call_function(g_, call, {});
    g_.add(g_.rsp, 8);
  }
};

// Saves for Win64, which keeps more, whatever the function's ABI.
struct MistakesTheAbi : Saver {
  using Saver::Saver;
  void call(const emit::Call& call, const RegisterList& live) override {
    emit::call_function(g_, {emit::Abi::win64, call.function}, live);
  }
};

struct OmitsHomeSpace : Saver {
  using Saver::Saver;
  void call(const emit::Call& call, const RegisterList& live) override {
    emit::call_function(g_, {emit::Abi::system_v, call.function}, live);
  }
};

TEST(BrokenPushPop, WrongRegistersAreNamed) {
  for (const Isa isa : isas_here()) {
    SCOPED_TRACE(name(isa));
    EXPECT_EQ(pushpop_fault<Saver>(isa, "rbx+rsi"), "nothing");
    EXPECT_EQ(pushpop_fault<SwapsPopOrder>(isa, "rbx+rsi"), "rbx");
    EXPECT_THAT(pushpop_fault<SwapsPopOrder>(isa, "random:200"), testing::StartsWith("r"));
    EXPECT_THAT(pushpop_fault<RestoresHalf>(isa, "vmm5"), testing::EndsWith("mm5"));
    EXPECT_EQ(pushpop_fault<ChangesFlags>(isa, "xmm0"), "flags");
  }
}

TEST(BrokenPushPop, SixteenOfSixtyFourOpmaskBitsAreNotEnough) {
  if (!host_supports(Isa::avx512_core)) GTEST_SKIP() << "this CPU has no opmasks";
  EXPECT_EQ(pushpop_fault<SavesSixteenMaskBits>(Isa::avx512_core, "k3"), "k3");
}

TEST(BrokenPushPop, ASlotOutsideTheFrameIsCaught) {
  EXPECT_EQ(pushpop_fault<SavesInPlace<-8>>(Isa::sse41, "rbx"), "rbx");
  EXPECT_EQ(pushpop_fault<SavesInPlace<0>>(Isa::sse41, "rbx"), "stack");
}

TEST(BrokenPushPop, WrongCallsAreCaught) {
  for (const Isa isa : isas_here()) {
    SCOPED_TRACE(name(isa));
    EXPECT_EQ(pushpop_fault<MisalignsCall>(isa, "xmm0", Body::sysv), "abi");
    EXPECT_EQ(pushpop_fault<MisalignsCall>(isa, "xmm0", Body::win64), "abi");
    EXPECT_EQ(pushpop_fault<MistakesTheAbi>(isa, "rsi", Body::sysv), "rsi");
    EXPECT_THAT(pushpop_fault<MistakesTheAbi>(isa, "xmm6", Body::sysv), testing::EndsWith("mm6"));
    EXPECT_THAT(pushpop_fault<OmitsHomeSpace>(isa, "xmm0-1", Body::win64), testing::EndsWith("mm0"));
  }
}

struct SimdCase {
  std::string_view operation;
  DataType type;
  Alias alias = Alias::none;
  Pressure pressure = Pressure::none;
};

// On SSE, at the native width.
std::string simd_fault(const SimdCase& problem, void (*emit)(const SimdOperands&)) {
  SimdOperation broken = *find_named(problem.operation, simd_operations());
  broken.emit = emit;
  const SimdSpec spec{&broken, problem.type, native_lanes, problem.alias, problem.pressure};
  return fault_in(result_of_spec(spec, Isa::sse41));
}

const emit::Vec& only(const emit::Group& group) { return group.parts().at(0); }

emit::Vec loaded(const SimdOperands& x, const emit::GroupSource& source) {
  if (source.group() != nullptr) return only(*source.group());
  return emit::load(x.dst.generator(), only(x.dst).shape(), *source.memory(), x.dst.width());
}

TEST(BrokenSimd, TheTwoInstructionSubFailsOnlyWhenDstIsB) {
  const auto two_instructions = [](const SimdOperands& x) {
    const emit::Vec b = loaded(x, x.b);
    x.dst.generator().movaps(only(x.dst), loaded(x, x.a));
    x.dst.generator().subps(only(x.dst), b);
  };
  EXPECT_EQ(simd_fault({"sub", DataType::f32, Alias::none}, two_instructions), "nothing");
  EXPECT_EQ(simd_fault({"sub", DataType::f32, Alias::dst_a}, two_instructions), "nothing");
  EXPECT_EQ(simd_fault({"sub", DataType::f32, Alias::dst_b}, two_instructions), "dst");
}

TEST(BrokenSimd, SwappedMinOperandsFailOnlyForFloats) {
  const auto swapped = [](const SimdOperands& x) { emit::min(only(x.dst), loaded(x, x.b), loaded(x, x.a)); };
  EXPECT_EQ(simd_fault({"min", DataType::s32}, swapped), "nothing");
  EXPECT_EQ(simd_fault({"min", DataType::f32}, swapped), "dst");
  EXPECT_EQ(simd_fault({"min", DataType::f64}, swapped), "dst");
}

TEST(BrokenSimd, AThirtyTwoBitMultiplyIsNoSixtyFourBitOne) {
  const auto narrow = [](const SimdOperands& x) {
    emit::mul(only(x.dst), loaded(x, x.a).as(DataType::s32), loaded(x, x.b));
  };
  EXPECT_EQ(simd_fault({"mul", DataType::s32}, narrow), "nothing");
  EXPECT_EQ(simd_fault({"mul", DataType::s64}, narrow), "dst");
}

TEST(BrokenSimd, ComparingOnlyTheHighHalvesIsCaught) {
  const auto high_halves = [](const SimdOperands& x) {
    emit::compare(emit::Comparison::less, only(x.dst), loaded(x, x.a).as(DataType::s32), loaded(x, x.b));
    x.dst.generator().pshufd(only(x.dst), only(x.dst), 0xf5);
  };
  EXPECT_EQ(simd_fault({"cmp_lt", DataType::s64}, high_halves), "dst");
}

TEST(BrokenSimd, AnOverwrittenOperandIsCaught) {
  const auto through_a = [](const SimdOperands& x) {
    emit::add(*x.a.group(), *x.a.group(), x.b);
    emit::copy(only(x.dst), loaded(x, x.a));
  };
  EXPECT_EQ(simd_fault({"add", DataType::s32}, through_a), "a");
}

TEST(BrokenSimd, ScratchThatIsNotSavedFailsOnlyUnderPressure) {
  const auto takes_a_neighbour = [](const SimdOperands& x) {
    emit::neg(x.dst, x.a);
    const Xbyak::Xmm neighbour((only(x.dst).getIdx() + 1) % 16);
    x.dst.generator().xorps(neighbour, neighbour);
  };
  EXPECT_EQ(simd_fault({"neg", DataType::f32, Alias::dst_a, Pressure::none}, takes_a_neighbour), "nothing");
  EXPECT_THAT(simd_fault({"neg", DataType::f32, Alias::dst_a, Pressure::full}, takes_a_neighbour),
              testing::StartsWith("xmm"));
}

TEST(BrokenSimd, AnAlignedMemoryOperandIsCaught) {
  const auto aligned = [](const SimdOperands& x) {
    if (x.b.memory() == nullptr) return emit::add(x.dst, *x.a.group(), x.b);
    x.dst.generator().addps(only(x.dst), x.dst.generator().ptr[*x.b.memory()]);
  };
  EXPECT_EQ(simd_fault({"add", DataType::f32, Alias::dst_a}, aligned), "memory");
}

std::shared_ptr<const Problem> tail_problem(DataType type, std::string_view operation, int count) {
  const std::unique_ptr<Driver> driver = tail_entry().create();
  const std::vector<Option> options = driver->options();
  find_named("dt", options)->set(name(type));
  find_named("op", options)->set(operation);
  std::shared_ptr<const Problem> problem;
  driver->expand(std::to_string(count), [&](std::unique_ptr<const Problem> only) { problem = std::move(only); });
  return problem;
}

// A problem's own data and checks, on another kernel.
struct WithKernel {
  std::shared_ptr<const Problem> problem;
  std::function<std::unique_ptr<Kernel>(const Target&, TrialContext&)> create;

  std::uint64_t work() const { return problem->work(); }
  std::unique_ptr<Trial> start(TrialContext& context) const;
};

class TrialWithKernel final : public Trial {
 public:
  TrialWithKernel(const WithKernel& spec, TrialContext& context)
      : spec_(spec), context_(context), own_(spec.problem->start(context)) {}

  std::unique_ptr<Kernel> create(const Target& target) override { return spec_.create(target, context_); }
  std::vector<Tensor> tensors() const override { return own_->tensors(); }
  int passes() const override { return own_->passes(); }
  Data data_of(int pass) const override { return own_->data_of(pass); }
  void fill(const Pass& pass, const Buffers& buffers) override { own_->fill(pass, buffers); }
  void verify(const Pass& pass, const Target& target, const Buffers& buffers, Findings& findings) override {
    own_->verify(pass, target, buffers, findings);
  }

 private:
  const WithKernel& spec_;
  TrialContext context_;
  std::unique_ptr<Trial> own_;
};

std::unique_ptr<Trial> WithKernel::start(TrialContext& context) const {
  return std::make_unique<TrialWithKernel>(*this, context);
}

// Of three elements, by a kernel that loads `count` of them and has `dead_bits` in its other lanes.
std::string maximum_fault(Isa isa, DataType type, int count, std::uint64_t dead_bits) {
  const auto create = [=](const Target&, TrialContext&) {
    emit::Generator g(isa);
    const emit::Gpr arguments = g.begin_function();
    const emit::Gpr pointer = g.gpr();
    g.mov(pointer, g.ptr[arguments]);
    const emit::Vec values = emit::load(g, g.widest(type), pointer, count, dead_bits);
    emit::reduce_lanes(emit::Binary::max, values, values);
    g.mov(pointer, g.ptr[arguments + 8]);
    emit::store(pointer, values, 1);
    return std::make_unique<FunctionKernel>(g.end_function(), "short");
  };
  return fault_in(result_of_spec(WithKernel{tail_problem(type, "max", 3), create}, isa));
}

TEST(BrokenTail, AMaximumOverDeadLanesOfZeroOrWithoutTheLastElementIsCaught) {
  for (const Isa isa : isas_here()) {
    for (const DataType type : {DataType::f32, DataType::s32}) {
      SCOPED_TRACE(name(isa));
      const std::uint64_t neutral = emit::neutral_bits(emit::Binary::max, type);
      EXPECT_EQ(maximum_fault(isa, type, 3, neutral), "nothing");
      EXPECT_EQ(maximum_fault(isa, type, 3, 0), "dst");
      EXPECT_EQ(maximum_fault(isa, type, 2, neutral), "dst");
    }
  }
}

// Of 37 elements, by the kernel for `count`.
std::string miscounted_fault(std::string_view operation, int count) {
  const auto create = [=](const Target& target, TrialContext& context) {
    return tail_problem(DataType::s8, operation, count)->start(context)->create(target);
  };
  return fault_in(result_of_spec(WithKernel{tail_problem(DataType::s8, operation, 37), create}, Isa::sse41));
}

TEST(BrokenTail, OneElementTooFewOrTooManyIsCaught) {
  for (const std::string_view operation : {"copy", "sum", "max"}) {
    EXPECT_EQ(miscounted_fault(operation, 36), "dst");
    EXPECT_EQ(miscounted_fault(operation, 38), "memory");
  }
}

}  // namespace

}  // namespace benchjit::driver
