// Logical vectors: a number of lanes that a kernel chooses, whatever the ISA's registers hold.
//
// The verbs of operations.hpp take groups as they take registers, and the rest are here.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/operations.hpp"

namespace benchjit::emit {

struct GroupShape {
  DataType type;
  int width;  // Lanes of 4 or 8 bytes: one, or a power of two that fills 16 bytes or more.
};

constexpr int native_width(Isa isa, DataType type) { return vector_bytes(isa, type) / bytes_of(type); }

// How many vector registers a group takes.
constexpr int registers_for(Isa isa, GroupShape shape) { return (shape.width - 1) / native_width(isa, shape.type) + 1; }

// Whole registers from the pool, with the lanes in order. Copies name the same registers.
class Group {
 public:
  Group(Generator& generator, GroupShape shape);

  Generator& generator() const { return parts_.front().generator(); }
  GroupShape shape() const { return shape_; }
  DataType type() const { return shape_.type; }
  int width() const { return shape_.width; }
  const std::vector<Vec>& parts() const { return parts_; }
  int lanes_per_part() const { return shape_.width / static_cast<int>(parts_.size()); }

 private:
  GroupShape shape_;
  std::vector<Vec> parts_;
};

// An operand that is a group, or as many elements in memory, at any alignment. No byte beyond them is read.
class GroupSource {
 public:
  GroupSource(Group group) : place_(std::move(group)) {}
  GroupSource(const Xbyak::Address& address);

  // One of the two is null.
  const Group* group() const { return std::get_if<Group>(&place_); }
  const Xbyak::RegExp* memory() const { return std::get_if<Xbyak::RegExp>(&place_); }

 private:
  std::variant<Group, Xbyak::RegExp> place_;
};

inline Group result_for(const Group& operand) {
  return std::ranges::all_of(operand.parts(), &Vec::is_temporary) ? operand
                                                                  : Group(operand.generator(), operand.shape());
}

// The first `count` lanes, as in memory.hpp. The dead lanes hold the bits `neutral`.
void load(const Group& dst, const Xbyak::RegExp& from, int count, std::uint64_t neutral = 0);
void store(const Xbyak::RegExp& to, const Group& value, int count);

void compute(Binary operation, const Group& dst, const Group& a, const GroupSource& b);
void compute(Shift shift, const Group& dst, const Group& a, int bits);
void compute(Unary operation, const Group& dst, const GroupSource& a);
void mul_add(const Group& dst, const Group& a, const GroupSource& b, const GroupSource& c);
void compare(Comparison comparison, const Group& dst, const Group& a, const GroupSource& b);
void select_by_bits(const Group& dst, const GroupSource& mask, const Group& if_true, const GroupSource& if_false);

// The first lane of `a`, in every lane.
void broadcast(const Group& dst, const GroupSource& a);
// The lanes of `a` combined as a halving tree, in every lane.
void reduce(Binary operation, const Group& dst, const Group& a);

// The group's width in every lane, and each lane's index, as numbers of the lanes' type.
void simd_size(const Group& dst);
void lane_id(const Group& dst);

}  // namespace benchjit::emit
