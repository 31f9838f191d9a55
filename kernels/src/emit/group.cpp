#include "benchjit/emit/group.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <string>

#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/scratch.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "emit/instruction.hpp"

namespace benchjit::emit {
namespace {

// A verb on groups is emitted one register at a time. A Row picks each operand's part for one register of `dst`.
class Row {
 public:
  Row(const Group& dst, std::size_t index, Scratch& scratch) : dst_(dst), index_(index), scratch_(scratch) {}

  Vec operator()(const Group& group) const { return *GroupSource(group).part(dst_, index_).vec(); }

  // A group of one lane loads its element first, since a memory operand would read a whole vector.
  Source fetch(const GroupSource& source) const {
    if (source.memory() == nullptr || dst_.width() > 1) return source.part(dst_, index_);
    const Vec element = scratch_.vec();
    load(element, scratch_(*source.memory()), 1);
    return element;
  }

 private:
  const Group& dst_;
  std::size_t index_;
  Scratch& scratch_;
};

// Two groups are the same registers or share none, so no row overwrites another's operands.
template <class Emit>
void for_each_row(const Group& dst, const GroupSource& a, const GroupSource& b, const GroupSource& c, Emit emit) {
  const Vec& first = dst.parts()[0];
  const auto first_of = [&](const GroupSource& operand) {
    return operand.memory() == nullptr ? operand.part(dst, 0) : Source(first);
  };
  for (std::size_t index = 0; index < dst.parts().size(); ++index) {
    // Only a group of one register can need scratch, so only the first parts are named as in use.
    Scratch scratch(first, {first_of(a), first_of(b), first_of(c)});
    emit(Row(dst, index, scratch));
  }
}

// Calls `move(part, offset in bytes, live lanes)` for each register.
template <class Move>
void for_each_part(const Group& group, int count, Move move) {
  if (count < 0 || count > group.width()) throw std::logic_error("a group has no lane " + std::to_string(count - 1));
  int lane = 0;
  for (const Vec& part : group.parts()) {
    move(part, static_cast<std::size_t>(lane) * static_cast<std::size_t>(bytes_of(group.type())),
         std::clamp(count - lane, 0, group.lanes_per_part()));
    lane += group.lanes_per_part();
  }
}

void copy_first_part_to_all(const Group& group) {
  for (const Vec& part : group.parts()) copy(part, group.parts()[0]);
}

}  // namespace

Group::Group(Generator& generator, GroupShape shape) : shape_(shape) {
  const int bytes = shape.width * bytes_of(shape.type);
  if (bytes_of(shape.type) < 4 || shape.width < 1 || !std::has_single_bit(static_cast<unsigned>(shape.width)) ||
      (shape.width > 1 && bytes < 16)) {
    throw std::logic_error("a group can't have " + std::to_string(shape.width) + " lanes of " +
                           std::string(name(shape.type)));
  }
  const VecShape part{shape.type, std::clamp(bytes, 16, generator.widest(shape.type).bytes)};
  const auto count = static_cast<std::size_t>(registers_for(generator.isa().isa, shape));
  while (parts_.size() < count) parts_.push_back(generator.vec(part));
}

Group::Group(std::vector<Vec> parts) : parts_(std::move(parts)) {
  const auto is_like_first = [&](const Vec& part) {
    return part.type() == parts_[0].type() && part.bytes() == parts_[0].bytes();
  };
  if (parts_.empty() || !std::ranges::all_of(parts_, is_like_first)) {
    throw std::logic_error("a group needs one or more parts of one shape");
  }
  shape_ = {parts_[0].type(), parts_[0].lanes() * static_cast<int>(parts_.size())};
}

Group Group::as(DataType type) && {
  if (bytes_of(type) != bytes_of(shape_.type)) refuse_type("a view of another size", type);
  for (Vec& part : parts_) part = std::move(part).as(type);
  shape_.type = type;
  return std::move(*this);
}

Group Group::with_parts(std::vector<Vec> parts) const {
  Group result(std::move(parts));
  result.shape_.width = shape_.width;
  return result;
}

Source GroupSource::part(const Group& like, std::size_t index) const {
  const Vec& model = like.parts()[index];
  if (const Group* own = group()) {
    if (own->width() != like.width() || own->parts().size() != like.parts().size() ||
        bytes_of(own->type()) != bytes_of(like.type())) {
      throw std::logic_error("a verb's groups must have one width, one lane size and as many parts");
    }
    return own->parts()[index];
  }
  if (number() != nullptr) return splat(model, *number());
  if (const auto* lane = std::get_if<LaneBits>(&place_)) return splat_bits(model, lane->bits);
  if (memory() == nullptr) return std::get<Source>(place_);
  if (like.width() == 1) return load(like.generator(), model.shape(), *memory(), 1);
  return like.generator().ptr[*memory() + index * static_cast<std::size_t>(model.bytes())];
}

GroupSource::GroupSource(const Xbyak::Address& address) : place_(address.getRegExp()) {
  if (address.isOnlyDisp()) {
    throw std::logic_error("a group in memory must be addressed through general registers");
  }
}

void load(const Group& dst, const Xbyak::RegExp& from, int count, std::uint64_t neutral) {
  for_each_part(dst, count,
                [&](const Vec& part, std::size_t offset, int live) { load(part, from + offset, live, neutral); });
}

void store(const Xbyak::RegExp& to, const Group& value, int count) {
  for_each_part(value, count, [&](const Vec& part, std::size_t offset, int live) { store(to + offset, part, live); });
}

void compute(Binary operation, const Group& dst, const Group& a, const GroupSource& b) {
  for_each_row(dst, a, b, b, [&](const Row& row) { compute(operation, row(dst), row(a), row.fetch(b)); });
}

void compute(Shift shift, const Group& dst, const Group& a, int bits) {
  for_each_row(dst, a, a, a, [&](const Row& row) { compute(shift, row(dst), row(a), bits); });
}

void compute(Unary operation, const Group& dst, const GroupSource& a) {
  for_each_row(dst, a, a, a, [&](const Row& row) { compute(operation, row(dst), row.fetch(a)); });
}

void compute(Fused operation, const Group& dst, const Group& a, const GroupSource& b, const GroupSource& c) {
  for_each_row(dst, a, b, c, [&](const Row& row) {
    const Source factor = row.fetch(b);
    compute(operation, row(dst), row(a), factor, row.fetch(c));
  });
}

void compare(Comparison comparison, const Group& dst, const Group& a, const GroupSource& b) {
  for_each_row(dst, a, b, b, [&](const Row& row) { compare(comparison, row(dst), row(a), row.fetch(b)); });
}

void select_by_bits(const Group& dst, const GroupSource& mask, const Group& if_true, const GroupSource& if_false) {
  for_each_row(dst, mask, if_true, if_false, [&](const Row& row) {
    const Source bits = row.fetch(mask);
    select_by_bits(row(dst), bits, row(if_true), row.fetch(if_false));
  });
}

void broadcast(const Group& dst, const GroupSource& a) {
  const Vec& first = dst.parts()[0];
  if (a.memory() != nullptr) {
    load_broadcast(first, *a.memory());
  } else if (a.group() != nullptr) {
    broadcast(first, a.group()->parts()[0]);
  } else {
    copy(first, a.part(dst, 0));
    broadcast(first, first);
  }
  copy_first_part_to_all(dst);
}

void reduce(Binary operation, const Group& dst, const Group& a) {
  if (dst.width() != a.width()) throw std::logic_error("a verb's groups must have one width");
  if (a.width() == 1) return copy(dst.parts()[0], a.parts()[0]);
  const std::vector<Vec>* partial = &a.parts();
  for (std::size_t count = partial->size(); count > 1; count = (count + 1) / 2) {
    const std::size_t kept = (count + 1) / 2;
    for (std::size_t index = 0; index < count / 2; ++index) {
      compute(operation, dst.parts()[index], (*partial)[index], (*partial)[index + kept]);
    }
    if (count % 2 != 0) copy(dst.parts()[kept - 1], (*partial)[kept - 1]);
    partial = &dst.parts();
  }
  reduce_lanes(operation, dst.parts()[0], partial->front());
  broadcast(dst, dst);
}

void simd_size(const Group& dst) {
  copy(dst.parts()[0], splat(dst.parts()[0], dst.width()));
  copy_first_part_to_all(dst);
}

void lane_id(const Group& dst) {
  const auto lane_bytes = static_cast<std::size_t>(bytes_of(dst.type()));
  int lane = 0;
  for (const Vec& part : dst.parts()) {
    VecImage image{};
    for (std::size_t at = 0; at < static_cast<std::size_t>(part.bytes()); at += lane_bytes) {
      const std::uint64_t bits = number_bits(dst.type(), lane++);
      std::memcpy(&image[at], &bits, lane_bytes);
    }
    copy(part, dst.generator().constants().address(image));
  }
}

}  // namespace benchjit::emit
