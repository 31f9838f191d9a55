#include <array>
#include <optional>

#include "benchjit/emit/calls.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/operations.hpp"
#include "running.hpp"

namespace benchjit::emit {
namespace {

using namespace Xbyak::util;

TEST(Stack, RefusesAPopThatDoesNotMatchItsPush) {
  expect_refusal(Isa::avx, "the stack is empty", [](Generator& g) { g.pop(xmm0); });
  expect_refusal(Isa::avx, "ymm1 still on the stack", [](Generator& g) { g.push(ymm1); });
  expect_refusal(Isa::avx, "can't pop xmm1: ymm1 is on top", [](Generator& g) {
    g.push(ymm1);
    g.pop(xmm1);
  });
  expect_refusal(Isa::avx, "can't pop rbx: xmm3 is on top", [](Generator& g) {
    g.push({rbx, xmm3});
    g.pop({xmm3, rbx});
  });
  expect_refusal(Isa::avx512_core, "can't pop rcx: k1 is on top", [](Generator& g) {
    g.push(k1);
    g.pop(rcx);
  });
  expect_refusal(Isa::avx, "a stack area is on top", [](Generator& g) {
    g.push(rbx);
    const StackArea area(g.stack(), 8);
    g.pop(rbx);
  });
}

TEST(Stack, RefusesARegisterThatTheIsaLacks) {
  expect_refusal(Isa::sse41, "can't push ymm0", [](Generator& g) { g.push(ymm0); });
  expect_refusal(Isa::avx2, "can't push zmm0", [](Generator& g) { g.push(zmm0); });
  expect_refusal(Isa::avx2, "can't push xmm16", [](Generator& g) { g.push(xmm16); });
  expect_refusal(Isa::avx2, "can't push k1", [](Generator& g) { g.push({rax, k1}); });
  expect_refusal(Isa::avx2, "can't push eax", [](Generator& g) { g.push(eax); });
  expect_refusal(Isa::avx2, "can't push rsp", [](Generator& g) { g.push(rsp); });
}

TEST(Stack, RefusesAPushBeforeThePrologue) { EXPECT_THROW(Generator(Isa::avx).push(xmm0), std::logic_error); }

TEST(StackScope, AnUnbalancedInsideIsRefusedAtTheFunctionsEnd) {
  expect_refusal(Isa::avx, "don't balance", [](Generator& g) {
    const StackScope guard = g.push_for_scope({xmm0});
    g.push(rbx);
  });
  expect_refusal(Isa::avx, "don't balance", [](Generator& g) {
    const StackScope guard = g.push_for_scope({xmm0});
    g.pop(xmm0);
    g.push(xmm1);
  });
}

TEST(StackScope, LetsAnExceptionThrough) {
  expect_refusal(Isa::avx, "can't push zmm1", [](Generator& g) {
    const StackScope guard = g.push_for_scope({xmm0});
    g.push(rbx);
    g.push(zmm1);
  });
}

TEST(Stack, PartOfAListCanBePoppedAndOthersPushed) {
  std::array<std::uint64_t, 6> words{1, 2, 3, 4, 5, 6};
  run(Isa::sse41, words.data(), [](Generator& g, const Gpr& data) {
    g.movups(xmm0, g.ptr[data]);
    g.movups(xmm1, g.ptr[data + 16]);
    g.mov(rax, g.ptr[data + 32]);
    g.mov(rcx, g.ptr[data + 40]);
    g.push({rax, xmm0, rcx, xmm1});
    g.xorps(xmm0, xmm0);
    g.xorps(xmm1, xmm1);
    g.xor_(eax, eax);
    g.xor_(ecx, ecx);
    g.pop({rcx, xmm1});
    { const StackScope other = g.push_for_scope({rax, xmm0}); }
    g.pop(xmm0);
    g.pop(rax);
    g.mov(g.ptr[data], rcx);
    g.mov(g.ptr[data + 8], rax);
    g.movups(g.ptr[data + 16], xmm0);
    g.movups(g.ptr[data + 32], xmm1);
  });
  EXPECT_THAT(words, testing::ElementsAre(6, 5, 1, 2, 3, 4));
}

TEST(StackArea, IsAlignedWhateverLiesAboveIt) {
  std::uint64_t address = 1;
  run(Isa::sse41, &address, [](Generator& g, const Gpr& data) {
    const StackScope guard = g.push_for_scope({rbx});
    const StackArea area(g.stack(), 20);
    const StackScope later = g.push_for_scope({rbp});
    g.lea(rax, g.ptr[area.at(0)]);
    g.mov(g.ptr[data], rax);
  });
  EXPECT_EQ(address % 64, 0);
}

// The depths at which the stack was written while it grew by these areas.
std::vector<int> probes_for(const std::vector<int>& areas) {
  std::array<std::uint8_t, 16384> copy{};
  run(Isa::sse41, copy.data(), [&](Generator& g, const Gpr& data) {
    g.mov(rbx, data);
    std::optional<StackArea> painted(std::in_place, g.stack(), static_cast<int>(copy.size()));
    g.mov(rdi, rsp);
    g.mov(ecx, copy.size());
    g.mov(al, 0xff);
    g.rep();
    g.stosb();
    g.mov(rsi, rsp);
    painted.reset();
    StackScope scope(g.stack());
    for (const int bytes : areas) scope.reserve(bytes, 8);
    g.mov(rdi, rbx);
    g.mov(ecx, copy.size());
    g.rep();
    g.movsb();
  });
  std::vector<int> depths;
  for (std::size_t depth = 8; depth <= copy.size(); depth += 8) {
    if (copy[copy.size() - depth] != 0xff) depths.push_back(static_cast<int>(depth));
  }
  return depths;
}

TEST(Stack, TouchesEachPageOfALargeFrame) {
  EXPECT_THAT(probes_for({4088}), testing::IsEmpty());
  EXPECT_THAT(probes_for({4096}), testing::ElementsAre(4096));
  EXPECT_THAT(probes_for({13000}), testing::ElementsAre(4096, 8192, 12288));
  EXPECT_THAT(probes_for({3000, 3000, 3000}), testing::ElementsAre(4096, 8192));
}

std::int64_t digits(std::int64_t a, std::int64_t b, std::int64_t c, std::int64_t d) {
  asm volatile("xorps %%xmm0, %%xmm0" ::: "xmm0");
  return 1000 * a + 100 * b + 10 * c + d;
}

[[gnu::ms_abi]] std::int64_t windows_digits(std::int64_t a, std::int64_t b, std::int64_t c, std::int64_t d) {
  return digits(a, b, c, d);
}

void expect_call_to_work(Isa isa, Abi abi, const void* function) {
  std::array<std::int64_t, 10> words{};
  run(isa, words.data(), [&](Generator& g, const Gpr& data) {
    const Vec sevens = g.vec(g.widest(DataType::s64));
    copy(sevens, splat(sevens, 7));
    // These are rax, rcx, rdx and rbx, so some stand where others must go.
    const std::array values{g.gpr(), g.gpr(), g.gpr(), g.gpr()};
    for (std::size_t index = 0; index < values.size(); ++index) g.mov(values[index], index + 1);
    call_function(g, {abi, function, {values[2], values[1], values[3], values[0]}, values[1]});
    g.mov(g.ptr[data], values[1]);
    g.mov(g.ptr[data + 8], values[0]);
    store(data + 16, sevens, sevens.lanes());
  });
  EXPECT_EQ(words[0], 3241);
  EXPECT_EQ(words[1], 1);
  EXPECT_EQ(std::ranges::count(words, 7), info(isa).integer_bytes / 8);
}

TEST(Call, PassesArgumentsAndKeepsWhatThePoolsHaveHandedOut) {
  on_each_isa([](Isa isa) {
    expect_call_to_work(isa, Abi::system_v, reinterpret_cast<const void*>(digits));
    expect_call_to_work(isa, Abi::win64, reinterpret_cast<const void*>(windows_digits));
  });
}

TEST(Call, SavesOnlyWhatTheAbiPutsAtRisk) {
  const auto names = [](Abi abi) {
    std::string text;
    for (const Xbyak::Reg& reg : at_risk(abi, {rax, rbx, rsi, r12, xmm5, xmm6, ymm7, xmm16, k3})) {
      text.append(reg.toString()).push_back(' ');
    }
    return text;
  };
  EXPECT_EQ(names(Abi::system_v), "rax rsi xmm5 xmm6 ymm7 xmm16 k3 ");
  EXPECT_EQ(names(Abi::win64), "rax xmm5 ymm7 xmm16 k3 ");
}

TEST(Call, RefusesMoreArgumentsThanRegisters) {
  expect_refusal(Isa::avx, "at most 4", [](Generator& g) {
    call_function(g, {Abi::win64, nullptr, {rax, rax, rax, rax, rax}});
  });
}

}  // namespace
}  // namespace benchjit::emit
