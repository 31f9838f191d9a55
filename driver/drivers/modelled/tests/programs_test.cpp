#include <gmock/gmock.h>

#include <set>

#include "driver/drivers/modelled/experiment.hpp"
#include "driver/drivers/pushpop/kernel.hpp"
#include "driver/drivers/pushpop/program.hpp"
#include "driver/harness/check/code_audit.hpp"

namespace benchjit::driver {
namespace {

std::string spelt_out(std::string_view text, Isa isa) {
  std::string names;
  for (const RegisterSet& frame : parse_pushpop_descriptor(text).frames) {
    for (const reference::Register& reg : frame.on(register_file(isa)))
      names += std::string(to_xbyak(reg).toString()) + ' ';
    names.back() = '/';
  }
  return names;
}

TEST(RegisterSet, TakesRangesNamesAndFrames) {
  EXPECT_EQ(spelt_out("xmm0-2+zmm31+k6-7+rbx", Isa::avx512_core), "xmm0 xmm1 xmm2 zmm31 k6 k7 rbx/");
  EXPECT_EQ(spelt_out("VMM1-VMM2/r14-15+R8", Isa::avx), "ymm1 ymm2/r14 r15 r8/");
}

TEST(RegisterSet, HoldsEachRegisterOnceAtItsWidest) {
  EXPECT_EQ(spelt_out("xmm3+rax+vmm3+rax/xmm3", Isa::avx2), "ymm3 rax/xmm3/");
  EXPECT_EQ(spelt_out("all+xmm0", Isa::avx2), spelt_out("all", Isa::avx2));
}

TEST(RegisterSet, AllIsEveryRegisterButRsp) {
  const RegisterSet all = parse_pushpop_descriptor("all").frames.at(0);
  EXPECT_EQ(all.on(register_file(Isa::sse41)).size(), 16 + 15);
  EXPECT_EQ(all.on(register_file(Isa::avx512_core)).size(), 32 + 8 + 15);
}

TEST(RegisterSet, RefusesWhatIsNoSetAndSaysWhy) {
  std::string deep = "rax";
  while (deep.size() < 4 * max_frames) deep += "/rax";
  const std::vector<std::pair<std::string, const char*>> cases{
      {"", "no register"},           {"xmm0+", "no register"},
      {"rax//rbx", "no register"},   {"eax", "no register"},
      {"xmm1-2-3", "no register"},   {"rsp", "rsp can't"},
      {"xmm32", "from 0 to 31"},     {"k8", "from 0 to 7"},
      {"r7", "from 8 to 15"},        {"xmm5-2", "from 5 to 31"},
      {"xmm0-ymm3", "from 0 to 31"}, {"random", "random:N"},
      {"random:0", "from 1 to"},     {"random:10001", "to 10000"},
      {deep, "limit is 64"},         {std::string(5000, 'k'), "limit of 4096"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { parse_pushpop_descriptor(each.first); },
                testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(each.second)))
        << each.first;
  }
}

reference::Program random_program(int steps, Body body, std::uint64_t seed) {
  return make_program({"", {}, steps}, body, register_file(Isa::avx512_core), seed);
}

TEST(RandomProgram, HasExactlyItsStepsAndIsBalanced) {
  for (int steps = 1; steps < 100; ++steps) {
    const reference::Program program = random_program(steps, Body::sysv, static_cast<std::uint64_t>(steps));
    EXPECT_EQ(program.size(), steps);
    EXPECT_EQ(std::ranges::count(program, reference::Action::push, &reference::Step::action),
              std::ranges::count(program, reference::Action::pop, &reference::Step::action));
  }
}

TEST(RandomProgram, UsesEveryActionAndEveryWidth) {
  std::set<reference::Action> actions;
  std::set<int> widths;
  for (const reference::Step& step : random_program(200, Body::win64, 1)) {
    actions.insert(step.action);
    for (const reference::Register& reg : step.registers) widths.insert(reg.bytes);
  }
  EXPECT_EQ(actions.size(), 4);
  EXPECT_THAT(widths, testing::ElementsAre(8, 16, 32, 64));
}

// A store just before rsp moves over it would survive any run without a signal.
TEST(PushpopCode, NeverAddressesBelowRsp) {
  for (const Style style : {Style::list, Style::each, Style::scope}) {
    emit::Generator g(Isa::avx512_core);
    const Code code = generate_pushpop(g, *make_saver(style, g), random_program(100, Body::win64, 2));
    const std::string text = disassemble(code.instructions());
    int moves_of_rsp = 0;
    for (std::size_t at = text.find("[rsp-"); at != std::string::npos; at = text.find("[rsp-", at + 1)) {
      ASSERT_THAT(text.substr(0, at).substr(text.rfind('\n', at)), testing::HasSubstr("lea rsp,"));
      ++moves_of_rsp;
    }
    EXPECT_GT(moves_of_rsp, 10);
  }
}

}  // namespace
}  // namespace benchjit::driver
