// A Group is several registers that act as one wide vector, so a kernel can choose its lane count whatever the ISA.
// Each register is called a part.
//
// The verbs of operations.hpp take groups as they take single registers. The other verbs' forms for groups are here.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <variant>
#include <vector>

#include "benchjit/emit/conditions.hpp"
#include "benchjit/emit/operations.hpp"

namespace benchjit::emit {

struct GroupShape {
  DataType type;
  int width;  // The number of lanes, each of 4 or 8 bytes: 1, or a power of two that fills 16 bytes or more.
};

constexpr int native_width(Isa isa, DataType type) { return vector_bytes(isa, type) / bytes_of(type); }

// How many vector registers a group takes.
constexpr int registers_for(Isa isa, GroupShape shape) { return (shape.width - 1) / native_width(isa, shape.type) + 1; }

// Holds whole registers from the pool, with the lanes in order. A copy of a Group names the same registers.
class Group {
 public:
  Group(Generator& generator, GroupShape shape);
  // From any number of registers of one shape. If the group is only read, several parts may be the same register.
  explicit Group(std::vector<Vec> parts);

  Generator& generator() const { return parts_.front().generator(); }
  GroupShape shape() const { return shape_; }
  DataType type() const { return shape_.type; }
  int width() const { return shape_.width; }
  const std::vector<Vec>& parts() const { return parts_; }
  int lanes_per_part() const { return shape_.width / static_cast<int>(parts_.size()); }

  // The same registers, read as another lane type of the same size. It emits nothing.
  Group as(DataType type) const& { return Group(*this).as(type); }
  Group as(DataType type) &&;
  // A group of the same width, made of the given registers.
  Group with_parts(std::vector<Vec> parts) const;
  std::vector<Vec> release() && { return std::move(parts_); }

 private:
  GroupShape shape_;
  std::vector<Vec> parts_;
};

// A constant given by the bits of a lane.
struct LaneBits {
  std::uint64_t bits;
};

// An operand of a verb on groups: a group, memory, one vector or a constant.
class GroupSource {
 public:
  GroupSource(Group group) : place_(std::move(group)) {}
  // As many elements in memory as the group has lanes, at any alignment. No byte beyond them is read.
  GroupSource(const Xbyak::Address& address);
  // One vector, which is used for every part.
  GroupSource(Source source) : place_(std::move(source)) {}
  GroupSource(Vec vec) : place_(Source(std::move(vec))) {}
  // A constant in every lane, as from `splat`.
  GroupSource(double number) : place_(number) {}
  GroupSource(LaneBits bits) : place_(bits) {}

  // Each of these is null if the operand is of another kind.
  const Group* group() const { return std::get_if<Group>(&place_); }
  const Xbyak::RegExp* memory() const { return std::get_if<Xbyak::RegExp>(&place_); }
  const double* number() const { return std::get_if<double>(&place_); }

  // The operand to use with part `index` of the group `like`.
  Source part(const Group& like, std::size_t index) const;

 private:
  std::variant<Group, Xbyak::RegExp, Source, double, LaneBits> place_;
};

// Puts `source` in a group with the shape of `like`. The result must only be read.
Group in_registers(const Group& like, GroupSource source);
inline Group constant(const Group& like, double value) { return in_registers(like, value); }

// These implement the verbs that return a group, such as `add(a, b)`. Any operand may be a constant, so long as one is
// a group (for a fused verb, `a` or `b`). The result reuses the registers of an operand that is a temporary, which
// means that no other handle names them.
Group group_result(Binary operation, GroupSource a, GroupSource b);
Group group_result(Shift shift, Group a, int bits);
Group group_result(Unary operation, Group a);
Group group_result(Fused operation, GroupSource a, GroupSource b, GroupSource c);

// Applies `verb(part, index)` to each part. If the group is a temporary, so is the part that the verb gets.
Group map_parts(Group group, const std::function<Vec(Vec part, std::size_t index)>& verb);

// A condition for each part.
using GroupCondition = std::vector<Condition>;

GroupCondition compare(Comparison comparison, const Group& a, const GroupSource& b);
GroupCondition not_positive(const Group& x);
// At least one of `if_true` and `if_false` must be a group.
Group select(const GroupCondition& condition, GroupSource if_true, GroupSource if_false);
Group keep_where(const GroupCondition& condition, Group value);
Group compute_where(const GroupCondition& condition, Binary operation, Group a, const GroupSource& b);

// These move the first `count` lanes, as in memory.hpp. A load fills the other lanes with the bits `neutral`.
void load(const Group& dst, const Xbyak::RegExp& from, int count, std::uint64_t neutral = 0);
void store(const Xbyak::RegExp& to, const Group& value, int count);

void compute(Binary operation, const Group& dst, const Group& a, const GroupSource& b);
void compute(Shift shift, const Group& dst, const Group& a, int bits);
void compute(Unary operation, const Group& dst, const GroupSource& a);
void compute(Fused operation, const Group& dst, const Group& a, const GroupSource& b, const GroupSource& c);
void compare(Comparison comparison, const Group& dst, const Group& a, const GroupSource& b);
void select_by_bits(const Group& dst, const GroupSource& mask, const Group& if_true, const GroupSource& if_false);

// The first lane of `a`, in every lane.
void broadcast(const Group& dst, const GroupSource& a);
// Combines all the lanes of `a` by repeated halving, and puts the result in every lane.
void reduce(Binary operation, const Group& dst, const Group& a);

// simd_size puts the group's width in every lane, and lane_id each lane's index, as numbers of the lanes' type.
void simd_size(const Group& dst);
void lane_id(const Group& dst);

}  // namespace benchjit::emit
