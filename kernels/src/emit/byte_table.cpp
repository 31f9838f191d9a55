#include "benchjit/emit/byte_table.hpp"

#include <array>
#include <utility>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/memory.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {

namespace {

constexpr int row_entries = 16;
constexpr VecShape table_words{DataType::f16, 64};

}  // namespace

ByteTable::ByteTable(Generator& generator, ByteDomain domain, const std::function<Xbyak::RegExp()>& entries)
    : generator_(generator),
      domain_(domain),
      rows_(generator.stack(), generator.encodes(Encoding::evex) ? 0 : entry_count(domain)) {
  Generator& g = generator;
  const auto entry = [&](int index) { return entries() + static_cast<std::size_t>(index); };
  if (g.encodes(Encoding::evex)) {
    // Each word holds an entry from each half of the table.
    const int half = entry_count(domain) / 2;
    for (int first = 0; first < half; first += table_words.lanes()) {
      const Vec high = g.vec(table_words);
      words_.push_back(g.vec(table_words));
      g.vpmovzxbw(words_.back(), g.ptr[entry(first)]);
      g.vpmovzxbw(high, g.ptr[entry(half + first)]);
      g.vpsllw(high, high, 8);
      bit_or(words_.back(), words_.back(), high);
    }
    return;
  }
  // The table is kept as rows of 16 entries, each XORed with the row before it in its half: see look_up_by_rows.
  for (int first = 0; first < entry_count(domain); first += row_entries) {
    const auto row_from = [&](int index) { return load(g, {DataType::u8, row_entries}, entry(index), row_entries); };
    Vec row = row_from(first);
    if (first % 128 != 0) row = bit_xor(std::move(row), row_from(first - row_entries));
    store(rows_.at(first), row, row_entries);
  }
}

Vec ByteTable::look_up(const Vec& bytes) const {
  Vec found = words_.empty() ? look_up_by_rows(bytes.as(DataType::s8)) : look_up_in_words(bytes.as(table_words));
  found = std::move(found).as(bytes.shape());
  if (domain_ == ByteDomain::all) return found;
  const Vec signed_bytes = bytes.as(DataType::s8);
  return select(compare(Comparison::less, signed_bytes, splat_bits(signed_bytes, 0)), std::move(found), bytes);
}

// A permutation of words finds the word for each even byte, and another for each odd one. The index's top bit then
// picks one of the word's bytes.
Vec ByteTable::look_up_in_words(const Vec& bytes) const {
  Generator& g = generator_;
  const auto word_for = [&](const Vec& index) {
    if (words_.size() == 2) return g.vpermi2w(index, words_[0], words_[1]);
    // Each permutation covers half of the words. The lanes that the first skips still hold their index for the second.
    const std::array masks{g.opmask(), g.opmask()};
    const Source second_pair = splat_bits(index, 64);
    g.vptestnmw(masks[0], index, second_pair.operand());
    g.vptestmw(masks[1], index, second_pair.operand());
    g.vpermi2w(Xbyak::Xmm(index) | masks[0], words_[0], words_[1]);
    g.vpermi2w(Xbyak::Xmm(index) | masks[1], words_[2], words_[3]);
  };
  const Vec odd = shift_right(bytes, 8);
  Vec even = g.vec(table_words);
  copy(even, bytes);
  word_for(even);
  word_for(odd);

  constexpr std::uint8_t first_and_second_or_third = 0xea;
  constexpr std::array<std::uint8_t, 16> own_word{0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10, 12, 12, 14, 14};
  const Vec control = shift_right(bytes, domain_ == ByteDomain::all ? 7 : 6);
  g.vpternlogd(control, in_register(g, table_words, splat_bits(control, 0x0101)),
               g.constants().frequent(table_words, repeated(own_word)).operand(), first_and_second_or_third);
  constexpr std::uint64_t odd_bytes = 0xaaaaaaaaaaaaaaaa;
  std::optional<Opmask> is_odd = g.constants().frequent(odd_bytes);
  if (!is_odd) g.kmovq(is_odd.emplace(g.opmask()), g.constants().address(repeated(odd_bytes)));
  g.vpshufb(even, even, control);
  g.vpshufb(Xbyak::Xmm(even) | *is_odd, odd, control);
  return even;
}

// pshufb reads a row of 16 entries, and gives 0 for a negative index. Lowering the index by 16 for each row makes it
// read every row up to its own. Each row is stored XORed with the one before, so the XOR of all that it reads is its
// entry.
Vec ByteTable::look_up_by_rows(const Vec& bytes) const {
  Generator& g = generator_;
  std::optional<Vec> result;
  const Vec left = g.vec(bytes.shape());
  for (int first = 0; first < entry_count(domain_); first += row_entries) {
    if (first % 128 != 0) {
      sub_saturated(left, left, splat_bits(left, row_entries));
    } else if (first + 128 == entry_count(domain_)) {
      bit_xor(left, bytes, splat_bits(left, 0x80));
    } else {
      copy(left, bytes);
    }
    Vec row = g.vec(bytes.shape());
    if (row.bytes() == row_entries) {
      load(row, rows_.at(first), row_entries);
    } else {
      g.vbroadcasti128(as_wide(row), g.ptr[rows_.at(first)]);
    }
    row = applied(BENCHJIT_INSTRUCTION(pshufb, matters), std::move(row), left);
    result = result ? bit_xor(std::move(*result), row) : std::move(row);
  }
  return std::move(*result);
}

}  // namespace benchjit::emit
