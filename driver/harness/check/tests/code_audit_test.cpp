#include "driver/harness/check/code_audit.hpp"

#include <gmock/gmock.h>

#include <vector>

namespace benchjit::driver {
namespace {

using Bytes = std::vector<std::uint8_t>;

std::vector<ViolationKind> audited(const Bytes& code, Isa isa) {
  Findings findings;
  audit(code, isa, findings);
  std::vector<ViolationKind> kinds;
  for (const Violation& violation : findings.violations) kinds.push_back(violation.kind);
  return kinds;
}

TEST(CodeAudit, AnInstructionIsAcceptedFromItsOwnIsaUp) {
  struct Example {
    std::string_view mnemonic;
    Bytes code;
    std::optional<Isa> first;
  };
  const std::vector<Example> examples{
      {"pcmpeqq", {0x66, 0x0f, 0x38, 0x29, 0xc1}, Isa::sse41},
      {"pcmpgtq", {0x66, 0x0f, 0x38, 0x37, 0xc1}, Isa::avx},
      {"popcnt", {0xf3, 0x0f, 0xb8, 0xc1}, Isa::avx},
      {"vpaddd xmm", {0xc5, 0xf9, 0xfe, 0xc1}, Isa::avx},
      {"vbroadcastss ymm0, dword", {0xc4, 0xe2, 0x7d, 0x18, 0x00}, Isa::avx},
      {"vbroadcastss ymm0, xmm", {0xc4, 0xe2, 0x7d, 0x18, 0xc0}, Isa::avx2},
      {"vpaddd ymm", {0xc5, 0xfd, 0xfe, 0xc1}, Isa::avx2},
      {"vcvtph2ps", {0xc4, 0xe2, 0x79, 0x13, 0xc1}, Isa::avx2},
      {"vfmadd231ps", {0xc4, 0xe2, 0x71, 0xb8, 0xc2}, Isa::avx2},
      {"tzcnt", {0xf3, 0x0f, 0xbc, 0xc1}, Isa::avx2},
      {"vaddps xmm16", {0x62, 0xe1, 0x7c, 0x08, 0x58, 0xc1}, Isa::avx512_core},
      {"kmovq", {0xc4, 0xe1, 0xfb, 0x92, 0xc8}, Isa::avx512_core},
      {"vpdpbusd zmm", {0x62, 0xf2, 0x7d, 0x48, 0x50, 0xc1}, Isa::avx512_core_vnni},
      // The VEX form is AVX-VNNI's, which most CPUs with AVX-512 VNNI lack.
      {"vpdpbusd ymm", {0xc4, 0xe2, 0x7d, 0x50, 0xc1}, std::nullopt},
      {"vdpbf16ps", {0x62, 0xf2, 0x7e, 0x48, 0x52, 0xc1}, Isa::avx512_core_bf16},
      {"vcvtneps2bf16", {0x62, 0xf2, 0x7e, 0x48, 0x72, 0xc1}, Isa::avx512_core_bf16},
      {"vpermb", {0x62, 0xf2, 0x7d, 0x48, 0x8d, 0xc1}, std::nullopt},
      {"extrq", {0x66, 0x0f, 0x79, 0xc1}, std::nullopt},
      {"not an instruction", {0x06}, std::nullopt},
  };
  for (const Example& example : examples) {
    EXPECT_THAT(disassemble(example.code), testing::HasSubstr(std::string(example.mnemonic)));
    for (const IsaInfo& isa : isa_table) {
      const bool within = example.first && *example.first <= isa.isa;
      EXPECT_EQ(audited(example.code, isa.isa), std::vector(within ? 0 : 1, ViolationKind::isa))
          << example.mnemonic << " on " << isa.name;
    }
  }
}

TEST(CodeAudit, CodeThatWasCleanForOneIsaIsStillAuditedForALowerOne) {
  const Bytes popcnt{0xf3, 0x0f, 0xb8, 0xc1};
  Auditor auditor;
  for (const Isa isa : {Isa::avx2, Isa::sse41, Isa::avx, Isa::sse41}) {
    Findings findings;
    auditor.audit(popcnt, isa, findings);
    EXPECT_EQ(findings.clean(), isa != Isa::sse41);
  }
}

TEST(CodeAudit, AnInstructionThatWasSeenBeforeIsJudgedAsStrictly) {
  const auto before_return = [](Bytes code) {
    code.resize(32, 0x90);
    code.push_back(0xc3);
    return code;
  };
  // vpaddd ymm0, ymm0, [rax + 1]; and then + 6, which alone would be no instruction.
  for (const std::uint8_t displacement : Bytes{1, 6}) {
    const Bytes code = before_return({0xc5, 0xfd, 0xfe, 0x40, displacement});
    EXPECT_THAT(audited(code, Isa::avx2), testing::ElementsAre(ViolationKind::abi));
    EXPECT_THAT(audited(code, Isa::avx), testing::ElementsAre(ViolationKind::isa, ViolationKind::abi));
  }
  // The same on xmm0.
  EXPECT_THAT(audited(before_return({0xc5, 0xf9, 0xfe, 0x40, 1}), Isa::avx), testing::IsEmpty());
}

TEST(CodeAudit, FindsAPathThatJumpsOverVzeroupper) {
  // vaddps ymm0, ymm0, ymm1; jz +0; vzeroupper; ret
  Bytes code{0xc5, 0xfc, 0x58, 0xc1, 0x74, 0x00, 0xc5, 0xf8, 0x77, 0xc3};
  EXPECT_THAT(audited(code, Isa::avx), testing::IsEmpty());
  code[5] = 3;
  EXPECT_THAT(audited(code, Isa::avx), testing::ElementsAre(ViolationKind::abi));
}

TEST(CodeAudit, FollowsAJumpBackwards) {
  // jmp +1; ret; vaddps ymm0, ymm0, ymm1; jmp -7
  EXPECT_THAT(audited({0xeb, 0x01, 0xc3, 0xc5, 0xfc, 0x58, 0xc1, 0xeb, 0xf9}, Isa::avx),
              testing::ElementsAre(ViolationKind::abi));
}

}  // namespace
}  // namespace benchjit::driver
