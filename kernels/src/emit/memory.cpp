#include "benchjit/emit/memory.hpp"

#include <algorithm>
#include <bit>

#include "benchjit/emit/shuffles.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

using Xbyak::RegExp;

int piece_at_most(int bytes) { return static_cast<int>(std::bit_floor(static_cast<unsigned>(bytes))); }
RegExp past(const RegExp& address, int bytes) { return address + static_cast<std::size_t>(bytes); }

// One ordinary move of a power of two beats any mask.
bool wants_mask(const Vec& vec, int bytes) {
  return bytes != piece_at_most(bytes) &&
         tail_strategy(vec.generator().isa().isa, bytes_of(vec.type())) == TailStrategy::hardware_mask;
}

Opmask byte_opmask(Generator& g, int bytes) {
  Opmask mask = g.opmask();
  g.kmovq(mask, g.constants().address(repeated((std::uint64_t{1} << bytes) - 1)));
  return mask;
}

Vec byte_mask(const Vec& like, int bytes) {
  VecImage image{};
  std::fill_n(image.begin(), bytes, 0xff);
  return in_register(like.generator(), like.shape(), like.generator().constants().address(image));
}

void load_masked(const Vec& to, const RegExp& from, int bytes) {
  Generator& g = to.generator();
  if (g.encodes(Encoding::evex)) return g.vmovdqu8(Xbyak::Xmm(to) | byte_opmask(g, bytes) | g.T_z, g.ptr[from]);
  g.vmaskmovps(to, byte_mask(to, bytes), g.ptr[from]);
}

void store_masked(const RegExp& to, const Vec& from, int bytes) {
  Generator& g = from.generator();
  if (g.encodes(Encoding::evex)) return g.vmovdqu8(g.ptr[to] | byte_opmask(g, bytes), from);
  g.vmaskmovps(g.ptr[to], byte_mask(from, bytes), from);
}

// Pieces shrink as they go, so each starts at a multiple of its own size.
void load_pieces(const Vec& to, const RegExp& from, int bytes) {
  Generator& g = to.generator();
  if (bytes >= 16 && bytes == piece_at_most(bytes)) return g.move(to.resized(bytes), g.ptr[from]);
  if (bytes > 16) {
    const Vec high = g.vec({to.type(), 16});
    load_pieces(high, past(from, 16), bytes - 16);
    load_pieces(to, from, 16);
    return g.vinsertf128(as_wide(to), as_wide(to), high, 1);
  }
  const Vec low = to.resized(16);
  if (bytes < 4) clear(low);
  for (int done = 0; done < bytes;) {
    const int piece = piece_at_most(bytes - done);
    const Xbyak::Address address = g.ptr[past(from, done)];
    const auto lane = static_cast<std::uint8_t>(done / piece);
    if (piece == 8) {
      BENCHJIT_EITHER_FORM(g, movsd, low, address);
    } else if (piece == 4 && done == 0) {
      BENCHJIT_EITHER_FORM(g, movss, low, address);
    } else {
      const Instruction insert = piece == 4   ? BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(pinsrd)
                                 : piece == 2 ? BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(pinsrw)
                                              : BENCHJIT_INSTRUCTION_WITH_IMMEDIATE(pinsrb);
      apply(insert, low, low, {address, Alignment::vector}, lane);  // An insert never asks for alignment.
    }
    done += piece;
  }
}

void store_pieces(const RegExp& to, const Vec& from, int bytes) {
  Generator& g = from.generator();
  if (bytes >= 16 && bytes == piece_at_most(bytes)) return g.move(g.ptr[to], from.resized(bytes));
  if (bytes > 16) {
    store_pieces(to, from, 16);
    return store_pieces(past(to, 16), extract(from, 16, 1), bytes - 16);
  }
  const Vec low = from.resized(16);
  for (int done = 0; done < bytes;) {
    const int piece = piece_at_most(bytes - done);
    const Xbyak::Address address = g.ptr[past(to, done)];
    const auto lane = static_cast<std::uint8_t>(done / piece);
    if (piece == 8) {
      BENCHJIT_EITHER_FORM(g, movsd, address, low);
    } else if (piece == 4 && done == 0) {
      BENCHJIT_EITHER_FORM(g, movss, address, low);
    } else if (piece == 4) {
      BENCHJIT_EITHER_FORM(g, pextrd, address, low, lane);
    } else if (piece == 2) {
      BENCHJIT_EITHER_FORM(g, pextrw, address, low, lane);
    } else {
      BENCHJIT_EITHER_FORM(g, pextrb, address, low, lane);
    }
    done += piece;
  }
}

// A masked move spans its whole register, so a narrower one crosses fewer cache lines.
Vec narrowest_view(const Vec& vec, int bytes) {
  return vec.resized(std::max(16, static_cast<int>(std::bit_ceil(static_cast<unsigned>(bytes)))));
}

}  // namespace

Vec load(Generator& generator, VecShape shape, const RegExp& from, int count) {
  Vec result = generator.vec(shape);
  const int bytes = count * bytes_of(shape.type);
  wants_mask(result, bytes) ? load_masked(narrowest_view(result, bytes), from, bytes)
                            : load_pieces(result, from, bytes);
  return result;
}

void store(const RegExp& to, const Vec& value, int count) {
  const int bytes = count * bytes_of(value.type());
  wants_mask(value, bytes) ? store_masked(to, narrowest_view(value, bytes), bytes) : store_pieces(to, value, bytes);
}

Vec load_broadcast(Generator& generator, VecShape shape, const RegExp& from) {
  Generator& g = generator;
  Vec result = g.vec(shape);
  if (bytes_of(shape.type) == 8 && shape.bytes == 16) {
    BENCHJIT_EITHER_FORM(g, movddup, result, g.ptr[from]);
  } else if (bytes_of(shape.type) == 8) {
    g.vbroadcastsd(as_wide(result), g.ptr[from]);
  } else if (g.encodes(Encoding::legacy)) {
    g.movss(result, g.ptr[from]);
    g.shufps(result, result, 0);
  } else {
    g.vbroadcastss(result, g.ptr[from]);
  }
  return result;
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

}  // namespace benchjit::emit
