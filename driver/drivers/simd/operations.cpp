// The operations of --simd: for each, its verb and its scalar model.
#include <array>

#include "benchjit/emit/tables.hpp"
#include "driver/drivers/simd/plan.hpp"

namespace benchjit::driver {
namespace {

using Model = reference::LaneOperation;

template <const auto& verb>
void binary(const SimdOperands& x) {
  verb(x.dst, *x.a.group(), x.b);
}

template <const auto& verb>
void unary(const SimdOperands& x) {
  verb(x.dst, x.a);
}

template <const auto& verb>
void shifted(const SimdOperands& x) {
  verb(x.dst, *x.a.group(), x.shift);
}

template <emit::Comparison comparison>
void compared(const SimdOperands& x) {
  emit::compare(comparison, x.dst, *x.a.group(), x.b);
}

template <const auto& verb>
void fused(const SimdOperands& x) {
  verb(x.dst, *x.a.group(), x.b, x.c);
}

void looked_up(const SimdOperands& x) {
  std::array<float, 32> table{};
  for (std::size_t index = 0; index < table.size(); ++index) table[index] = reference::table_entry(index);
  for (std::size_t part = 0; part < x.dst.parts().size(); ++part) {
    emit::look_up(x.dst.parts()[part], x.a.group()->parts()[part], table);
  }
}

constexpr SimdOperation operation_table[] = {
    {"add", Model::add, Domain::any, Reads::a_b, binary<emit::add>},
    {"sub", Model::sub, Domain::any, Reads::a_b, binary<emit::sub>},
    {"mul", Model::mul, Domain::any, Reads::a_b, binary<emit::mul>},
    {"div", Model::div, Domain::floats, Reads::a_b, binary<emit::div>},
    {"fma", Model::fma, Domain::any, Reads::a_b_c, fused<emit::mul_add>},
    {"fms", Model::fms, Domain::any, Reads::a_b_c, fused<emit::mul_sub>},
    {"fnma", Model::fnma, Domain::any, Reads::a_b_c, fused<emit::neg_mul_add>},
    {"fnms", Model::fnms, Domain::any, Reads::a_b_c, fused<emit::neg_mul_sub>},
    {"min", Model::min, Domain::any, Reads::a_b, binary<emit::min>},
    {"max", Model::max, Domain::any, Reads::a_b, binary<emit::max>},
    {"min_or_nan", Model::min_or_nan, Domain::floats, Reads::a_b, binary<emit::min_or_nan>},
    {"max_or_nan", Model::max_or_nan, Domain::floats, Reads::a_b, binary<emit::max_or_nan>},
    {"scale", Model::scale, Domain::floats, Reads::a_b, binary<emit::scale>},
    {"sqrt", Model::sqrt, Domain::floats, Reads::a, unary<emit::sqrt>},
    {"round", Model::round, Domain::floats, Reads::a, unary<emit::round>},
    {"floor", Model::floor, Domain::floats, Reads::a, unary<emit::floor>},
    {"ceil", Model::ceil, Domain::floats, Reads::a, unary<emit::ceil>},
    {"trunc", Model::trunc, Domain::floats, Reads::a, unary<emit::truncate>},
    {"reciprocal", Model::reciprocal, Domain::f32, Reads::a, unary<emit::reciprocal_estimate>},
    {"to_integer", Model::to_integer, Domain::f32, Reads::a, unary<emit::to_integer>},
    {"to_float", Model::to_float, Domain::s32, Reads::a, unary<emit::to_float>},
    {"look_up", Model::look_up, Domain::f32, Reads::a_in_registers, looked_up},
    {"abs", Model::abs, Domain::signed_numbers, Reads::a, unary<emit::abs>},
    {"neg", Model::neg, Domain::any, Reads::a, unary<emit::neg>},
    {"and", Model::bit_and, Domain::any, Reads::a_b, binary<emit::bit_and>},
    {"or", Model::bit_or, Domain::any, Reads::a_b, binary<emit::bit_or>},
    {"xor", Model::bit_xor, Domain::any, Reads::a_b, binary<emit::bit_xor>},
    {"andn", Model::bit_andn, Domain::any, Reads::a_b, binary<emit::bit_andn>},
    {"shl", Model::shl, Domain::integers, Reads::a_and_shift, shifted<emit::shift_left>},
    {"shr", Model::shr, Domain::integers, Reads::a_and_shift, shifted<emit::shift_right>},
    {"cmp_eq", Model::cmp_eq, Domain::any, Reads::a_b, compared<emit::Comparison::equal>},
    {"cmp_lt", Model::cmp_lt, Domain::any, Reads::a_b, compared<emit::Comparison::less>},
    {"cmp_le", Model::cmp_le, Domain::any, Reads::a_b, compared<emit::Comparison::less_equal>},
    {"cmp_ne", Model::cmp_ne, Domain::any, Reads::a_b, compared<emit::Comparison::not_equal>},
    {"cmp_gt", Model::cmp_gt, Domain::any, Reads::a_b, compared<emit::Comparison::greater>},
    {"cmp_ge", Model::cmp_ge, Domain::any, Reads::a_b, compared<emit::Comparison::greater_equal>},
    {"select", Model::select, Domain::any, Reads::a_b_c,
     [](const SimdOperands& x) { emit::select_by_bits(x.dst, x.c, *x.a.group(), x.b); }},
    {"broadcast", Model::broadcast, Domain::any, Reads::a, [](const SimdOperands& x) { emit::broadcast(x.dst, x.a); }},
    {"reduce_add", Model::reduce_add, Domain::any, Reads::a_in_registers,
     [](const SimdOperands& x) { emit::reduce(emit::Binary::add, x.dst, *x.a.group()); }},
    {"simd_size", Model::simd_size, Domain::any, Reads::nothing, [](const SimdOperands& x) { emit::simd_size(x.dst); }},
    {"lane_id", Model::lane_id, Domain::any, Reads::nothing, [](const SimdOperands& x) { emit::lane_id(x.dst); }},
};

}  // namespace

bool SimdOperation::applies_to(DataType type) const {
  switch (domain) {
    case Domain::floats: return is_floating(type);
    case Domain::integers: return !is_floating(type);
    case Domain::signed_numbers: return info(type).kind != NumberKind::unsigned_integer;
    case Domain::f32: return type == DataType::f32;
    case Domain::s32: return type == DataType::s32;
    case Domain::any: break;
  }
  return true;
}

std::size_t SimdOperation::inputs() const {
  switch (reads) {
    case Reads::nothing: return 0;
    case Reads::a_b: return 2;
    case Reads::a_b_c: return 3;
    default: return 1;
  }
}

std::span<const SimdOperation> simd_operations() { return operation_table; }

}  // namespace benchjit::driver
