// The instruction sets that kernels are generated for, as data.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace benchjit {

// Each ISA includes the ones before it.
enum class Isa : std::uint8_t { sse41, avx, avx2, avx512_core, avx512_core_vnni, avx512_core_bf16 };

enum class Encoding : std::uint8_t { legacy, vex, evex };

struct IsaInfo {
  Isa isa;
  std::string_view name;
  Encoding encoding;
  int vector_bytes;
  int integer_bytes;  // The widest integer operation: AVX has 256-bit floats but 128-bit integers.
  int vector_registers;
  int opmask_registers;
  int mask_granule;  // The smallest unit, in bytes, of a masked load or store; 0 where there is none.
  bool sse42;
  bool fma;
  bool f16c;
  bool vnni;
  bool bf16;
};

inline constexpr std::array<IsaInfo, 6> isa_table{{
    {Isa::sse41, "sse41", Encoding::legacy, 16, 16, 16, 0, 0, false, false, false, false, false},
    {Isa::avx, "avx", Encoding::vex, 32, 16, 16, 0, 4, true, false, false, false, false},
    {Isa::avx2, "avx2", Encoding::vex, 32, 32, 16, 0, 4, true, true, true, false, false},
    {Isa::avx512_core, "avx512_core", Encoding::evex, 64, 64, 32, 8, 1, true, true, true, false, false},
    {Isa::avx512_core_vnni, "avx512_core_vnni", Encoding::evex, 64, 64, 32, 8, 1, true, true, true, true, false},
    {Isa::avx512_core_bf16, "avx512_core_bf16", Encoding::evex, 64, 64, 32, 8, 1, true, true, true, true, true},
}};

constexpr const IsaInfo& info(Isa isa) { return isa_table[static_cast<std::size_t>(isa)]; }
constexpr std::string_view name(Isa isa) { return info(isa).name; }

}  // namespace benchjit
