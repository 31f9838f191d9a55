// The types of tensor elements and vector lanes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace benchjit {

enum class DataType : std::uint8_t { f32, bf16, f16, s32, s8, u8, f64, s64, f8_e5m2, f8_e4m3, u32, u64, s4, u4 };

enum class NumberKind : std::uint8_t { floating, signed_integer, unsigned_integer };

struct DataTypeInfo {
  DataType type;
  std::string_view name;
  int bytes;  // Rounded up to 1 for the 4-bit types.
  NumberKind kind;
};

inline constexpr std::array<DataTypeInfo, 14> data_type_table{{
    {DataType::f32, "f32", 4, NumberKind::floating},
    {DataType::bf16, "bf16", 2, NumberKind::floating},
    {DataType::f16, "f16", 2, NumberKind::floating},
    {DataType::s32, "s32", 4, NumberKind::signed_integer},
    {DataType::s8, "s8", 1, NumberKind::signed_integer},
    {DataType::u8, "u8", 1, NumberKind::unsigned_integer},
    {DataType::f64, "f64", 8, NumberKind::floating},
    {DataType::s64, "s64", 8, NumberKind::signed_integer},
    {DataType::f8_e5m2, "f8_e5m2", 1, NumberKind::floating},
    {DataType::f8_e4m3, "f8_e4m3", 1, NumberKind::floating},
    {DataType::u32, "u32", 4, NumberKind::unsigned_integer},
    {DataType::u64, "u64", 8, NumberKind::unsigned_integer},
    {DataType::s4, "s4", 1, NumberKind::signed_integer},
    {DataType::u4, "u4", 1, NumberKind::unsigned_integer},
}};

// The types that a vector's lanes can have: all but the 4-bit ones.
inline constexpr auto lane_type_table = std::span(data_type_table).first<12>();

constexpr const DataTypeInfo& info(DataType type) { return data_type_table[static_cast<std::size_t>(type)]; }
constexpr std::string_view name(DataType type) { return info(type).name; }
constexpr int bytes_of(DataType type) { return info(type).bytes; }
constexpr bool is_floating(DataType type) { return info(type).kind == NumberKind::floating; }

// 4-bit elements are stored two to a byte, the first in the low half. Only matmul takes them.
constexpr bool is_four_bit(DataType type) { return type == DataType::s4 || type == DataType::u4; }

}  // namespace benchjit
