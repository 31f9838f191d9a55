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

void write_pieces(std::span<std::byte> tensor, std::size_t piece_bytes,
                  const std::function<const std::byte*(std::size_t piece)>& source_of) {
  const bool is_large = tensor.size() > std::max<std::size_t>(host_caches().last() / 2, 1 << 20);
  in_parallel((tensor.size() + piece_bytes - 1) / piece_bytes, piece_bytes, [&](const Share& share) {
    for (std::size_t piece = share.begin; piece < share.end; ++piece) {
      const std::size_t start = piece * piece_bytes;
      const std::size_t bytes = std::min(piece_bytes, tensor.size() - start);
      if (is_large) {
        copy_past_caches(&tensor[start], source_of(piece), bytes);
      } else {
        std::memcpy(&tensor[start], source_of(piece), bytes);
      }
    }
    _mm_sfence();
  });
}

void write_repeated(std::span<std::byte> tensor, std::span<const std::byte> element) {
  alignas(64) std::array<std::byte, 16384> pattern;
  std::ranges::copy(element, pattern.begin());
  for (std::size_t done = element.size(); done < std::min(pattern.size(), tensor.size()); done *= 2) {
    std::memcpy(&pattern[done], pattern.data(), done);
  }
  write_pieces(tensor, pattern.size(), [&](std::size_t) { return pattern.data(); });
}

}  // namespace benchjit::driver
