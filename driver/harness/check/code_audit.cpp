#include "driver/harness/check/code_audit.hpp"

#include <Zydis/Zydis.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <vector>

namespace benchjit::driver {
namespace {

struct IsaAdditions {
  Isa isa;
  std::string_view sets;  // Zydis's names, each between spaces. Those of AVX-512 lack their last part, the width.
};

constexpr std::array<IsaAdditions, isa_table.size()> isa_additions{{
    {Isa::sse41,
     " I86 I186 I386 I486 I486REAL PENTIUMREAL PPRO CMOV LONGMODE LAHF CMPXCHG16B FAT_NOP PAUSE PREFETCH_NOP CLFSH X87"
     " FCMOV FXSAVE FXSAVE64 PENTIUMMMX SSE SSEMXCSR SSE_PREFETCH SSE2 SSE2MMX SSE3 SSE3X87 SSSE3 SSSE3MMX SSE4 "},
    {Isa::avx, " SSE42 POPCNT AVX XSAVE "},
    {Isa::avx2, " AVX2 AVX2GATHER FMA F16C BMI1 BMI2 LZCNT MOVBE "},
    {Isa::avx512_core, " AVX512F AVX512CD AVX512BW AVX512DQ "},
    {Isa::avx512_core_vnni, " AVX512_VNNI "},
    {Isa::avx512_core_bf16, " AVX512_BF16 "},
}};

std::optional<Isa> first_isa_with(const ZydisDecodedInstruction& instruction) {
  static const auto table = [] {
    std::array<std::optional<Isa>, ZYDIS_ISA_SET_MAX_VALUE + 1> isas;
    for (std::size_t set = 0; set < isas.size(); ++set) {
      std::string_view name = ZydisISASetGetString(static_cast<ZydisISASet>(set));
      if (name.starts_with("AVX512")) name = name.substr(0, name.rfind('_'));
      const std::string word = fmt::format(" {} ", name);
      for (const IsaAdditions& additions : isa_additions) {
        if (additions.sets.find(word) != std::string_view::npos) isas[set] = additions.isa;
      }
    }
    return isas;
  }();
  // Each is a no-op wherever it isn't known.
  constexpr std::array hints{ZYDIS_MNEMONIC_ENDBR64, ZYDIS_MNEMONIC_RDSSPD, ZYDIS_MNEMONIC_RDSSPQ};
  return std::ranges::count(hints, instruction.mnemonic) != 0 ? Isa::sse41 : table[instruction.meta.isa_set];
}

std::optional<std::string> objection_to(const ZydisDecodedInstruction& instruction, std::optional<Isa> isa) {
  const std::optional<Isa> needed = first_isa_with(instruction);
  if (!isa || (needed && *needed <= *isa)) return std::nullopt;
  return fmt::format("is {}, which {} lacks", ZydisISASetGetString(instruction.meta.isa_set), name(*isa));
}

ZydisDecoder long_mode_decoder() {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  return decoder;
}

struct Disassembly {
  std::size_t length;
  std::string text;
};

Disassembly disassemble_at(Instructions function, std::size_t offset) {
  ZydisDisassembledInstruction line;
  if (ZYAN_FAILED(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, offset, &function[offset], function.size() - offset,
                                        &line))) {
    return {1, "(not an instruction)"};
  }
  return {line.info.length, line.text};
}

enum class UpperHalves : std::uint8_t { kept, dirtied, cleaned };

// What the search for a missing vzeroupper needs to know of an instruction.
struct FlowStep {
  std::size_t offset;
  UpperHalves upper_halves;
  ZydisInstructionCategory category;
  std::optional<std::size_t> target;
};

UpperHalves effect_on_upper_halves(const ZydisDecoder& decoder, const ZydisDecoderContext& context,
                                   const ZydisDecodedInstruction& instruction) {
  if (instruction.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER || instruction.mnemonic == ZYDIS_MNEMONIC_VZEROALL) {
    return UpperHalves::cleaned;
  }
  if (instruction.avx.vector_length < 256 || instruction.operand_count == 0) return UpperHalves::kept;
  ZydisDecodedOperand first;
  ZydisDecoderDecodeOperands(&decoder, &context, &instruction, &first, 1);
  if (first.type != ZYDIS_OPERAND_TYPE_REGISTER) return UpperHalves::kept;
  const ZydisRegister written = first.reg.value;
  const bool dirties = (written >= ZYDIS_REGISTER_YMM0 && written <= ZYDIS_REGISTER_YMM15) ||
                       (written >= ZYDIS_REGISTER_ZMM0 && written <= ZYDIS_REGISTER_ZMM15);
  return dirties ? UpperHalves::dirtied : UpperHalves::kept;
}

struct KnownInstruction {
  std::uint64_t key = 0;
  std::uint8_t length = 0;
  Isa isa{};
  UpperHalves upper_halves{};
  ZydisInstructionCategory category{};
};

// Decoding is slow, and kernels use the same instructions over and over. Each is known by its head: the bytes before
// its displacement and its immediates, which alone decide what it is.
class KnownInstructions {
 public:
  // The one that these bytes start with, or null.
  const KnownInstruction* find(Instructions bytes) const {
    if (bytes.size() < ZYDIS_MAX_INSTRUCTION_LENGTH) return nullptr;
    for (std::size_t head = shortest_head(bytes[0]); head <= longest_head; ++head) {
      const std::uint64_t key = key_of(bytes, head);
      if (const KnownInstruction& known = table_[slot_of(key)]; known.key == key) return &known;
    }
    return nullptr;
  }

  void add(Instructions bytes, const ZydisDecodedInstruction& instruction, UpperHalves upper_halves) {
    std::size_t head = instruction.length;
    if (instruction.raw.imm[0].size != 0) head = instruction.raw.imm[0].offset;
    if (instruction.raw.disp.size != 0) head = instruction.raw.disp.offset;
    // 3DNow! has its opcode after the displacement, but is in none of our ISAs.
    const std::optional<Isa> isa = first_isa_with(instruction);
    if (!isa || head > longest_head || bytes.size() < sizeof(std::uint64_t)) return;
    const std::uint64_t key = key_of(bytes, head);
    table_[slot_of(key)] = {key, instruction.length, *isa, upper_halves, instruction.meta.category};
  }

 private:
  static constexpr std::size_t longest_head = 7;
  static constexpr int slot_bits = 14;

  // Most instructions have an EVEX or a VEX prefix, which is followed by an opcode and nearly always by a ModRM byte.
  // One with a shorter head is just decoded each time.
  static std::size_t shortest_head(std::uint8_t first_byte) {
    switch (first_byte) {
      case 0x62: return 6;
      case 0xc4: return 5;
      case 0xc5: return 4;
      default: return 1;
    }
  }

  // The head's bytes, above its length.
  static std::uint64_t key_of(Instructions bytes, std::size_t head) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    return word << (64 - 8 * head) | head;
  }

  static std::size_t slot_of(std::uint64_t key) { return (key ^ key >> 32) * 0x9e3779b97f4a7c15 >> (64 - slot_bits); }

  std::vector<KnownInstruction> table_ = std::vector<KnownInstruction>(std::size_t{1} << slot_bits);
};

// Follows every direct jump from the entry. A call is stepped over, and an indirect jump ends its path.
std::optional<std::size_t> find_dirty_return(const std::vector<FlowStep>& steps) {
  struct Path {
    std::size_t step;
    bool dirty;
  };
  std::vector<std::array<bool, 2>> seen(steps.size());
  std::vector<Path> paths{{0, false}};
  while (!paths.empty()) {
    Path path = paths.back();
    paths.pop_back();
    for (; path.step < steps.size() && !std::exchange(seen[path.step][path.dirty ? 1 : 0], true); ++path.step) {
      const FlowStep& step = steps[path.step];
      if (step.upper_halves != UpperHalves::kept) path.dirty = step.upper_halves == UpperHalves::dirtied;
      if (step.category == ZYDIS_CATEGORY_RET && path.dirty) return step.offset;
      if (step.target && step.category != ZYDIS_CATEGORY_CALL) {
        const auto target = std::ranges::lower_bound(steps, *step.target, {}, &FlowStep::offset);
        paths.push_back({static_cast<std::size_t>(target - steps.begin()), path.dirty});
      }
      if (step.category == ZYDIS_CATEGORY_RET || step.category == ZYDIS_CATEGORY_UNCOND_BR) break;
    }
  }
  return std::nullopt;
}

}  // namespace

void audit(Instructions function, std::optional<Isa> isa, Findings& findings) {
  static thread_local KnownInstructions known_instructions;
  const ZydisDecoder decoder = long_mode_decoder();
  std::vector<FlowStep> steps;
  steps.reserve(function.size() / 4);
  for (std::size_t offset = 0; offset < function.size();) {
    const Instructions rest = function.subspan(offset);
    if (const KnownInstruction* known = known_instructions.find(rest);
        known != nullptr && (!isa || known->isa <= *isa)) {
      steps.push_back({offset, known->upper_halves, known->category, {}});
      offset += known->length;
      continue;
    }
    ZydisDecoderContext context;
    ZydisDecodedInstruction instruction;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, rest.data(), rest.size(), &instruction))) {
      findings.add_violation(ViolationKind::isa, fmt::format("the bytes at +{:#x} are no instruction", offset));
      return;
    }
    if (const std::optional<std::string> objection = objection_to(instruction, isa)) {
      findings.add_violation(ViolationKind::isa, fmt::format("`{}` at +{:#x} {}", disassemble_at(function, offset).text,
                                                             offset, *objection));
    }
    FlowStep step{offset, effect_on_upper_halves(decoder, context, instruction), instruction.meta.category, {}};
    offset += instruction.length;
    if (instruction.raw.imm[0].is_relative != 0) {
      step.target = offset + instruction.raw.imm[0].value.u;
    } else {
      known_instructions.add(rest, instruction, step.upper_halves);
    }
    steps.push_back(step);
  }
  if (const std::optional<std::size_t> offset = find_dirty_return(steps)) {
    findings.add_violation(
        ViolationKind::abi,
        fmt::format("the return at +{:#x} can be reached with dirty upper halves: vzeroupper is missing", *offset));
  }
}

void Auditor::audit(Instructions function, std::optional<Isa> isa, Findings& findings) {
  if (!isa) return driver::audit(function, isa, findings);
  std::string code(function.begin(), function.end());
  if (const auto known = clean_.find(code); known != clean_.end() && known->second <= isa) return;
  driver::audit(function, isa, findings);
  if (!findings.clean()) return;
  constexpr std::size_t most_bytes = std::size_t{16} << 20;
  if (bytes_ > most_bytes) {
    clean_.clear();
    bytes_ = 0;
  }
  bytes_ += code.size();
  clean_[std::move(code)] = *isa;
}

std::optional<std::string> objection_to_compiled(Instructions bytes, Isa isa) {
  const ZydisDecoder decoder = long_mode_decoder();
  ZydisDecodedInstruction instruction;
  if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, nullptr, bytes.data(), bytes.size(), &instruction))) {
    return fmt::format("is none that {} has", name(isa));
  }
  // Compilers write `rep bsf` for any x86-64. It decodes as tzcnt, and an older CPU ignores the prefix.
  if (instruction.mnemonic == ZYDIS_MNEMONIC_TZCNT) return std::nullopt;
  return objection_to(instruction, isa);
}

std::string first_instruction(Instructions bytes) { return disassemble_at(bytes, 0).text; }

std::string disassemble(Instructions function) {
  std::string text;
  for (std::size_t offset = 0; offset < function.size();) {
    const Disassembly line = disassemble_at(function, offset);
    const std::string bytes = fmt::format("{:02x}", fmt::join(function.subspan(offset, line.length), ""));
    text += fmt::format("{:6x}  {:<24}{}\n", offset, bytes, line.text);
    offset += line.length;
  }
  return text;
}

}  // namespace benchjit::driver
