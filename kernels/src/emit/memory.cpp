#include "benchjit/emit/memory.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

#include "benchjit/emit/scratch.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

using Xbyak::RegExp;

int piece_at_most(int bytes) { return static_cast<int>(std::bit_floor(static_cast<unsigned>(bytes))); }
RegExp past(const RegExp& address, int bytes) { return address + static_cast<std::size_t>(bytes); }

int live_bytes(const Vec& vec, int count) {
  if (count < 0 || count > vec.lanes()) {
    throw std::logic_error("can't move " + std::to_string(count) + " of " + std::to_string(vec.lanes()) + " lanes");
  }
  return count * bytes_of(vec.type());
}

Opmask opmask_of(Generator& g, Scratch& scratch, std::uint64_t bits) {
  if (const std::optional<Opmask> hoisted = g.constants().frequent(bits)) return *hoisted;
  Opmask mask = scratch.opmask();
  g.kmovq(mask, g.constants().address(repeated(bits)));
  return mask;
}

Opmask byte_opmask(Generator& g, Scratch& scratch, int bytes) {
  return opmask_of(g, scratch, (std::uint64_t{1} << bytes) - 1);
}

Source byte_mask(Generator& g, int bytes) {
  VecImage image{};
  std::fill_n(image.begin(), bytes, 0xff);
  return g.constants().address(image);
}

void load_masked(const Vec& to, const RegExp& from, int bytes) {
  Generator& g = to.generator();
  if (!g.encodes(Encoding::evex)) {
    copy(to, byte_mask(g, bytes));
    return g.vmaskmovps(to, to, g.ptr[from]);
  }
  Scratch scratch(to, {});
  const Opmask mask = byte_opmask(g, scratch, bytes);
  g.vmovdqu8(Xbyak::Xmm(to) | mask | g.T_z, g.ptr[scratch(from)]);
}

void store_masked(const RegExp& to, const Vec& from, int bytes) {
  Generator& g = from.generator();
  Scratch scratch(from, {});
  const Opmask mask = byte_opmask(g, scratch, bytes);
  g.vmovdqu8(g.ptr[scratch(to)] | mask, from);
}

// Cuts `bytes` into powers of two, the largest first. Each piece then starts at a multiple of its own size, so it can
// be moved as one lane of that size.
template <class Move>
void for_each_piece(const RegExp& start, int bytes, const Move& move) {
  for (int done = 0; done < bytes;) {
    const int piece = piece_at_most(bytes - done);
    move(piece, Xbyak::util::ptr[past(start, done)], static_cast<std::uint8_t>(done / piece));
    done += piece;
  }
}

void load_pieces(const Vec& to, const RegExp& from, int bytes) {
  Generator& g = to.generator();
  if (bytes >= 16 && bytes == piece_at_most(bytes)) return g.move(to.resized(bytes), g.ptr[from]);
  if (bytes > 16) {
    Scratch scratch(to.resized(16), {});
    const Vec high = scratch.vec();
    load_pieces(high, scratch(past(from, 16)), bytes - 16);
    load_pieces(to, scratch(from), 16);
    return g.vinsertf128(as_wide(to), as_wide(to), high, 1);
  }
  const Vec low = to.resized(16);
  if (bytes < 4) clear(low);
  for_each_piece(from, bytes, [&](int piece, const Xbyak::Address& address, std::uint8_t lane) {
    if (piece == 8) return BENCHJIT_EITHER_FORM(g, movsd, low, address);
    if (piece == 4 && lane == 0) return BENCHJIT_EITHER_FORM(g, movss, low, address);
    const Instruction insert = piece == 4   ? BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(pinsrd)
                               : piece == 2 ? BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(pinsrw)
                                            : BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(pinsrb);
    apply(insert, low, low, {address, Alignment::vector}, lane);  // An insert never asks for alignment.
  });
}

// Stores lane number `lane` of a 16-byte register whose lanes are `piece` bytes.
void store_piece(const Xbyak::Address& to, const Vec& from, int piece, std::uint8_t lane) {
  Generator& g = from.generator();
  if (piece == 8 && lane == 0) return BENCHJIT_EITHER_FORM(g, movsd, to, from);
  if (piece == 8) return BENCHJIT_EITHER_FORM(g, pextrq, to, from, lane);
  if (piece == 4 && lane == 0) return BENCHJIT_EITHER_FORM(g, movss, to, from);
  if (piece == 4) return BENCHJIT_EITHER_FORM(g, pextrd, to, from, lane);
  if (piece == 2) return BENCHJIT_EITHER_FORM(g, pextrw, to, from, lane);
  BENCHJIT_EITHER_FORM(g, pextrb, to, from, lane);
}

void store_pieces(const RegExp& to, const Vec& from, int bytes) {
  Generator& g = from.generator();
  if (bytes >= 16 && bytes == piece_at_most(bytes)) return g.move(g.ptr[to], from.resized(bytes));
  if (bytes > 16) {
    store_pieces(to, from, 16);
    Scratch scratch(from.resized(16), {});
    const Vec high = scratch.vec();
    extract(high, from, 1);
    return store_pieces(scratch(past(to, 16)), high, bytes - 16);
  }
  const Vec low = from.resized(16);
  for_each_piece(to, bytes, [&](int piece, const Xbyak::Address& address, std::uint8_t lane) {
    store_piece(address, low, piece, lane);
  });
}

// Moves the bytes of `from` down by `count` places, with AVX-512.
void rotate_bytes_down(const Vec& to, const Vec& from, int count) {
  Generator& g = to.generator();
  const int uneven = count % 4 == 0 ? 0 : count % 16;
  if (uneven != 0) {
    // vpalignr works within each 16 bytes, so it needs the next 16 in the same place of another register.
    const bool is_wide = from.shape().bytes > 16;
    if (is_wide) g.valignd(to, from, from, 4);
    g.vpalignr(to, is_wide ? to : from, from, static_cast<std::uint8_t>(uneven));
  }
  const Vec& rest = uneven != 0 ? to : from;
  if (count != uneven) g.valignd(to, rest, rest, static_cast<std::uint8_t>((count - uneven) / 4));
}

// Two plain stores, which may overlap: one starts at the first byte, and the other ends at the last.
void store_both_ends(const RegExp& to, const Vec& from, int bytes) {
  const int head = piece_at_most(bytes);
  const auto tail = static_cast<int>(std::bit_ceil(static_cast<unsigned>(bytes - head)));
  store_pieces(to, from, head);
  Scratch scratch(from, {from});
  const Vec last = scratch.vec();
  rotate_bytes_down(last, from, bytes - tail);
  store_pieces(scratch(past(to, bytes - tail)), last, tail);
}

// AVX's masked store is microcoded on AMD's CPUs before Zen 4, and nowhere much faster than pieces.
bool stores_with_mask(const Vec& value, int count) {
  const Generator& g = value.generator();
  return g.encodes(Encoding::evex) && uses_mask(g.isa().isa, value.type(), count);
}

// store_spaced with masked stores. Each one spreads out as many of the lanes as fit a register.
void store_spread(const RegExp& to, const Vec& value, int count, int spacing) {
  Generator& g = value.generator();
  const int per_store = (value.lanes() - 1) / spacing + 1;
  // No store spans more than the elements do, since in place the next load would have to wait for it.
  const int last_start = std::max((count - 1) * spacing + 1 - value.lanes(), 0);
  for (int first = 0; first < count; first += per_store) {
    const int start = std::min(first * spacing, last_start);
    std::vector<int> from(static_cast<std::size_t>(value.lanes()), any_lane);
    std::uint64_t written = 0;
    for (int lane = first; lane < std::min(first + per_store, count); ++lane) {
      const int place = lane * spacing - start;
      from[static_cast<std::size_t>(place)] = lane;
      written |= std::uint64_t{1} << place;
    }
    const Vec spread = permute(value, from, Reuse::frequent);
    Scratch scratch(spread, {value});
    g.vmovups(g.ptr[past(to, start * 4)] | opmask_of(g, scratch, written), spread);
  }
}

// Stores the first `count` bytes of a 16-byte unit, `spacing` apart. A general register stores them faster than a
// vector register does. Its rotation leaves the flags alone, and every CPU with AVX2 has it.
void store_spaced_bytes(const RegExp& to, const Vec& unit, int count, int spacing) {
  Generator& g = unit.generator();
  const Gpr bytes = g.gpr();
  for (int lane = 0; lane < count; ++lane) {
    if (lane % 8 != 0) {
      g.rorx(bytes, bytes, 8);
    } else {
      lane == 0 ? g.vmovq(bytes, unit) : g.vpextrq(bytes, unit, 1);
    }
    g.mov(g.ptr[past(to, lane * spacing)], bytes.cvt8());
  }
}

// A masked move spans its whole register, so a narrower one crosses fewer cache lines.
Vec narrowest_view(const Vec& vec, int bytes) {
  return vec.resized(std::max(16, static_cast<int>(std::bit_ceil(static_cast<unsigned>(bytes)))));
}

}  // namespace

Vec load(Generator& generator, VecShape shape, const RegExp& from, int count, std::uint64_t neutral) {
  Vec result = generator.vec(shape);
  load(result, from, count, neutral);
  return result;
}

void load(const Vec& dst, const RegExp& from, int count, std::uint64_t neutral) {
  const int bytes = live_bytes(dst, count);
  uses_mask(dst.generator().isa().isa, dst.type(), count) ? load_masked(narrowest_view(dst, bytes), from, bytes)
                                                          : load_pieces(dst, from, bytes);
  fill_dead_lanes(dst, count, neutral);
}

void store(const RegExp& to, const Vec& value, int count) {
  const int bytes = live_bytes(value, count);
  stores_with_mask(value, count) ? store_masked(to, narrowest_view(value, bytes), bytes)
                                 : store_pieces(to, value, bytes);
}

void store_unmasked(const RegExp& to, const Vec& value, int count) {
  const int bytes = live_bytes(value, count);
  stores_with_mask(value, count) ? store_both_ends(to, narrowest_view(value, bytes), bytes)
                                 : store_pieces(to, value, bytes);
}

void store_spaced(const RegExp& to, const Vec& value, int count, int spacing) {
  const int lane_bytes = bytes_of(value.type());
  Generator& g = value.generator();
  // A masked store pays if it holds at least three lanes.
  if (lane_bytes == 4 && g.encodes(Encoding::evex) && 2 * spacing < value.lanes())
    return store_spread(to, value, count, spacing);
  const bool rotates = lane_bytes == 1 && g.isa().integer_bytes >= 32 && g.general_pool().free_count() != 0;
  const int per_unit = 16 / lane_bytes;
  for (int first = 0; first * lane_bytes < live_bytes(value, count); first += per_unit) {
    const Vec unit = extract(value, 16, first / per_unit);
    const RegExp start = past(to, first * spacing * lane_bytes);
    const int lanes = std::min(per_unit, count - first);
    if (rotates) {
      store_spaced_bytes(start, unit, lanes, spacing);
      continue;
    }
    for (int lane = 0; lane < lanes; ++lane) {
      store_piece(Xbyak::util::ptr[past(start, lane * spacing * lane_bytes)], unit, lane_bytes,
                  static_cast<std::uint8_t>(lane));
    }
  }
}

void fill_dead_lanes(const Vec& value, int count, std::uint64_t neutral) {
  if (neutral == 0 || count == value.lanes()) return;
  const auto lane_bytes = static_cast<std::size_t>(bytes_of(value.type()));
  VecImage image{};
  for (auto at = static_cast<std::size_t>(live_bytes(value, count)); at < image.size(); at += lane_bytes) {
    std::memcpy(&image[at], &neutral, lane_bytes);
  }
  bit_or(value, value, in_memory(value, image));
}

Vec load_broadcast(Generator& generator, VecShape shape, const RegExp& from) {
  Vec result = generator.vec(shape);
  load_broadcast(result, from);
  return result;
}

void load_broadcast(const Vec& dst, const RegExp& from) {
  Generator& g = dst.generator();
  const int lane_bytes = bytes_of(dst.type());
  if (lane_bytes < 4) refuse_type("broadcast", dst.type());
  if (lane_bytes == 8 && dst.bytes() == 16) return BENCHJIT_EITHER_FORM(g, movddup, dst, g.ptr[from]);
  if (lane_bytes == 8) return g.vbroadcastsd(as_wide(dst), g.ptr[from]);
  if (!g.encodes(Encoding::legacy)) return g.vbroadcastss(dst, g.ptr[from]);
  g.movss(dst, g.ptr[from]);
  g.shufps(dst, dst, 0);
}

void store_streaming(const RegExp& to, const Vec& value, int count, int alignment) {
  Generator& g = value.generator();
  const int bytes = count * bytes_of(value.type());
  const int piece = std::min({alignment, value.bytes(), bytes & -bytes});
  if (piece < 16) return store(to, value, count);
  for (int index = 0; index < bytes / piece; ++index) {
    BENCHJIT_EITHER_FORM(g, movntps, g.ptr[past(to, index * piece)], extract(value, piece, index));
  }
}

void move_string(Generator& generator, const Xbyak::Reg64& to, const Xbyak::Reg64& from, const Xbyak::Reg64& bytes) {
  using namespace Xbyak::util;
  const auto saved = generator.push_for_scope({rdi, rsi, rcx});
  // The operands may be in any of the instruction's own registers, so they go there by way of the stack.
  const StackArea operands(generator.stack(), 3 * 8);
  for (int offset = 0; const Xbyak::Reg64& operand : {to, from, bytes})
    generator.mov(qword[operands.at(std::exchange(offset, offset + 8))], operand);
  for (int offset = 0; const Xbyak::Reg64& own : {rdi, rsi, rcx})
    generator.mov(own, qword[operands.at(std::exchange(offset, offset + 8))]);
  generator.rep();
  generator.movsb();
}

}  // namespace benchjit::emit
