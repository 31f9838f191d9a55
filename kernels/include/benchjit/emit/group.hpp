// Logical vectors: a number of lanes that a kernel chooses, whatever the ISA's registers hold.
//
// The verbs of operations.hpp take groups as they take registers, and the rest are here.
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
  int width;  // Lanes of 4 or 8 bytes: one, or a power of two that fills 16 bytes or more.
};

constexpr int native_width(Isa isa, DataType type) { return vector_bytes(isa, type) / bytes_of(type); }

// How many vector registers a group takes.
constexpr int registers_for(Isa isa, GroupShape shape) { return (shape.width - 1) / native_width(isa, shape.type) + 1; }

// Whole registers from the pool, with the lanes in order. Copies name the same registers.
class Group {
 public:
  Group(Generator& generator, GroupShape shape);
  // Any number of parts of one shape. A group that is only read may name one register in several.
  explicit Group(std::vector<Vec> parts);

  Generator& generator() const { return parts_.front().generator(); }
  GroupShape shape() const { return shape_; }
  DataType type() const { return shape_.type; }
  int width() const { return shape_.width; }
  const std::vector<Vec>& parts() const { return parts_; }
  int lanes_per_part() const { return shape_.width / static_cast<int>(parts_.size()); }

  // The same registers with other lanes of the same size.
  Group as(DataType type) const& { return Group(*this).as(type); }
  Group as(DataType type) &&;
  // As wide as this group, in other registers.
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

// A verb's operand.
class GroupSource {
 public:
  GroupSource(Group group) : place_(std::move(group)) {}
  // As many elements in memory as the group has lanes, at any alignment. No byte beyond them is read.
  GroupSource(const Xbyak::Address& address);
  // One vector that serves every part.
  GroupSource(Source source) : place_(std::move(source)) {}
  GroupSource(Vec vec) : place_(Source(std::move(vec))) {}
  // A constant in every lane, as from `splat`.
  GroupSource(double number) : place_(number) {}
  GroupSource(LaneBits bits) : place_(bits) {}

  // Null for an operand of another kind.
  const Group* group() const { return std::get_if<Group>(&place_); }
  const Xbyak::RegExp* memory() const { return std::get_if<Xbyak::RegExp>(&place_); }
  const double* number() const { return std::get_if<double>(&place_); }

  // What goes with part `index` of `like`.
  Source part(const Group& like, std::size_t index) const;

 private:
  std::variant<Group, Xbyak::RegExp, Source, double, LaneBits> place_;
};

// `source` as a group shaped as `like`, which may only be read.
Group in_registers(const Group& like, GroupSource source);
inline Group constant(const Group& like, double value) { return in_registers(like, value); }

// The verbs' forms that return their result. Any operand may be a constant, so long as one (for a fused verb, one of
// the factors) is a group. The result takes the registers of any operand that is a temporary.
Group group_result(Binary operation, GroupSource a, GroupSource b);
Group group_result(Shift shift, Group a, int bits);
Group group_result(Unary operation, Group a);
Group group_result(Fused operation, GroupSource a, GroupSource b, GroupSource c);

// A group of `verb(part, index)`, where the part is a temporary if the group was.
Group map_parts(Group group, const std::function<Vec(Vec part, std::size_t index)>& verb);

// A condition for each part.
using GroupCondition = std::vector<Condition>;

GroupCondition compare(Comparison comparison, const Group& a, const GroupSource& b);
GroupCondition not_positive(const Group& x);
// At least one of the two is a group.
Group select(const GroupCondition& condition, GroupSource if_true, GroupSource if_false);
Group keep_where(const GroupCondition& condition, Group value);
Group compute_where(const GroupCondition& condition, Binary operation, Group a, const GroupSource& b);

// The first `count` lanes, as in memory.hpp. The dead lanes hold the bits `neutral`.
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
// The lanes of `a` combined as a halving tree, in every lane.
void reduce(Binary operation, const Group& dst, const Group& a);

// The group's width in every lane, and each lane's index, as numbers of the lanes' type.
void simd_size(const Group& dst);
void lane_id(const Group& dst);

}  // namespace benchjit::emit
