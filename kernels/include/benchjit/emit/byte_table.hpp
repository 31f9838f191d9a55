// A function of one byte as a table, which may be made at run time.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

// The bytes that have an entry, in their order as unsigned numbers. Any other byte is its own result.
enum class ByteDomain : std::uint8_t {
  all,
  negative,  // 128 to 255. A look-up takes about half the instructions.
};

constexpr int entry_count(ByteDomain domain) { return domain == ByteDomain::all ? 256 : 128; }

// About how many instructions a look-up takes, and the most registers that it and its table take.
constexpr int look_up_instructions(Isa isa, ByteDomain domain) {
  if (info(isa).encoding == Encoding::evex) return domain == ByteDomain::all ? 13 : 9;
  return 3 * entry_count(domain) / 16;
}
inline constexpr int byte_table_registers = 10;

// It takes a copy of the entries, in registers or on the stack, for as long as it lives.
class ByteTable {
 public:
  // `entries` gives their address, once the table has taken its room on the stack.
  ByteTable(Generator& generator, ByteDomain domain, const std::function<Xbyak::RegExp()>& entries);

  // For a register no wider than the ISA's integers.
  Vec look_up(const Vec& bytes) const;

 private:
  Vec look_up_in_words(const Vec& bytes) const;
  Vec look_up_by_rows(const Vec& bytes) const;

  Generator& generator_;
  ByteDomain domain_;
  StackArea rows_;
  std::vector<Vec> words_;
};

}  // namespace benchjit::emit
