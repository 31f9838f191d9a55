#include "driver/base/bulk_writes.hpp"

#include <emmintrin.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "benchjit/cpu.hpp"
#include "driver/base/parallel.hpp"

namespace benchjit::driver {
namespace {

// A streaming store needs alignment, so the ends are copied in the usual way.
void copy_past_caches(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t vector = sizeof(__m128i);
  std::size_t done = std::min(bytes, (0 - reinterpret_cast<std::uintptr_t>(to)) % vector);
  std::memcpy(to, from, done);
#pragma GCC unroll 4
  for (; done + vector <= bytes; done += vector) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
  }
  std::memcpy(to + done, from + done, bytes - done);
}

}  // namespace

void write_pieces(std::span<std::byte> tensor, std::size_t piece_bytes, const PieceSource& source_of) {
  const bool is_large = tensor.size() > std::max<std::size_t>(host_caches().last() / 2, 1 << 20);
  const auto write_share = [&](const Share& share) {
    for (std::size_t piece = share.begin; piece < share.end; ++piece) {
      std::byte* const place = &tensor[piece * piece_bytes];
      const std::size_t bytes = std::min(piece_bytes, tensor.size() - piece * piece_bytes);
      if (is_large) {
        copy_past_caches(place, source_of(piece, nullptr), bytes);
      } else if (const std::byte* source = source_of(piece, bytes == piece_bytes ? place : nullptr); source != place) {
        std::memcpy(place, source, bytes);
      }
    }
    if (is_large) _mm_sfence();
  };
  in_parallel((tensor.size() + piece_bytes - 1) / piece_bytes, piece_bytes, std::cref(write_share));
}

void write_repeated(std::span<std::byte> tensor, std::span<const std::byte> element) {
  alignas(64) std::array<std::byte, 16384> pattern;
  std::ranges::copy(element, pattern.begin());
  for (std::size_t done = element.size(); done < std::min(pattern.size(), tensor.size()); done *= 2) {
    std::memcpy(&pattern[done], pattern.data(), done);
  }
  write_pieces(tensor, pattern.size(), [&](std::size_t, std::byte*) { return pattern.data(); });
}

}  // namespace benchjit::driver
