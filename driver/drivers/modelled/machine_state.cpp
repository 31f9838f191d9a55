#include "driver/drivers/modelled/machine_state.hpp"

#include <fmt/format.h>

#include "driver/base/random.hpp"

namespace benchjit::driver {
namespace {

std::string hexadecimal(std::uint64_t word) { return fmt::format("{:#018x}", word); }

// The register, or the like, that holds a word, and the word's place in it.
Mismatch locate(const reference::RegisterFile& file, std::size_t word) {
  const auto at = [](std::string name, std::size_t index) {
    return Mismatch{std::move(name), {static_cast<std::int64_t>(index)}, {}, {}, {}};
  };
  for (const reference::Register& reg : file.all()) {
    const std::size_t index = word - reference::first_word(reg);
    if (index < reference::words_in(reg)) return at(register_name(reg), index);
  }
  return word == reference::flags_word ? at("flags", 0) : at("stack", word - reference::first_stack_word);
}

}  // namespace

std::string register_name(const reference::Register& reg) {
  if (reg.kind == reference::RegisterKind::general) {
    return std::string(general_register_names[static_cast<std::size_t>(reg.index)]);
  }
  if (reg.kind == reference::RegisterKind::opmask) return fmt::format("k{}", reg.index);
  return fmt::format("{}mm{}", reg.bytes == 16 ? 'x' : reg.bytes == 32 ? 'y' : 'z', reg.index);
}

void fill_state(const Pass& pass, reference::MachineState& state) {
  Random random(derive_seed(pass.seed, "state"));
  for (std::uint64_t& word : state) word = random.next();
  if (pass.index < 2) state[reference::flags_word] = pass.index == 0 ? reference::status_flags : 0;
  state[reference::flags_word] &= reference::status_flags;
}

void write_state(const reference::Machine& model, reference::MachineState& state) {
  for (std::size_t word = 0; word < state.size(); ++word) state[word] = model.word(word).value_or(0);
}

void verify_state(const reference::Machine& model, const reference::MachineState& before,
                  const reference::MachineState& after, Findings& findings) {
  for (std::size_t word = 0; word < after.size(); ++word) {
    const reference::Machine::Word& expected = model.word(word);
    if (!expected) continue;
    ++findings.mismatches.compared;
    if (after[word] == *expected) continue;
    findings.add_mismatch([&] {
      Mismatch mismatch = locate(model.file(), word);
      mismatch.inputs = {{"before", hexadecimal(before[word])}};
      mismatch.expected = hexadecimal(*expected);
      mismatch.got = hexadecimal(after[word]);
      return mismatch;
    });
  }
}

}  // namespace benchjit::driver
