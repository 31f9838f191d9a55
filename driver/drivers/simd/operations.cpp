#include "driver/drivers/simd/operations.hpp"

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

constexpr SimdOperation operation_table[] = {
    {"add", Model::add, Domain::any, Reads::a_b, binary<emit::add>},
    {"sub", Model::sub, Domain::any, Reads::a_b, binary<emit::sub>},
    {"mul", Model::mul, Domain::any, Reads::a_b, binary<emit::mul>},
    {"div", Model::div, Domain::floats, Reads::a_b, binary<emit::div>},
    {"fma", Model::fma, Domain::any, Reads::a_b_c,
     [](const SimdOperands& x) { emit::mul_add(x.dst, *x.a.group(), x.b, x.c); }},
    {"min", Model::min, Domain::any, Reads::a_b, binary<emit::min>},
    {"max", Model::max, Domain::any, Reads::a_b, binary<emit::max>},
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
