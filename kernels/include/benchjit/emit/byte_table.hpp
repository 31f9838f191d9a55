// Maps each byte of a vector through a table, whose entries may be computed at run time.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

// Which bytes have an entry in the table. Entries are in unsigned order, and a byte without one is left unchanged.
enum class ByteDomain : std::uint8_t {
  all,
  negative,  // 128 to 255. A look-up takes about half the instructions.
};

constexpr int entry_count(ByteDomain domain) { return domain == ByteDomain::all ? 256 : 128; }

// Costs, for planning: the rough instruction count of one look-up, and the most registers that it and its table need.
constexpr int look_up_instructions(Isa isa, ByteDomain domain) {
  if (info(isa).encoding == Encoding::evex) return domain == ByteDomain::all ? 13 : 9;
  return 3 * entry_count(domain) / 16;
}
inline constexpr int byte_table_registers = 10;

// Holds a copy of the entries, in registers or on the stack, for as long as it lives.
class ByteTable {
 public:
  // `entries` returns the entries' address. It is a callback because the table may move rsp first.
  ByteTable(Generator& generator, ByteDomain domain, const std::function<Xbyak::RegExp()>& entries);

  // `bytes` must be no wider than the ISA's `integer_bytes`.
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
