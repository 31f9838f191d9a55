// The verbs on groups that return their result.
//
// A parameter may outlive its call until the caller's statement ends, so each verb moves its operands into a local,
// which gives their registers back at once.
#include <array>
#include <cmath>
#include <stdexcept>

#include "benchjit/emit/group.hpp"

namespace benchjit::emit {
namespace {

const Group& group_among(const GroupSource& a, const GroupSource& b) {
  if (a.group() == nullptr && b.group() == nullptr) throw std::logic_error("one of these operands must be a group");
  return a.group() != nullptr ? *a.group() : *b.group();
}

// The register for part `index` of a result. It reuses that of the first operand whose part is a temporary, or else
// takes a free one.
template <std::size_t count>
Vec register_for(const std::array<GroupSource, count>& operands, const Group& like, std::size_t index) {
  const VecShape shape = like.parts()[index].shape();
  for (const GroupSource& operand : operands) {
    const Group* group = operand.group();
    if (group != nullptr && group->parts().at(index).is_temporary()) return group->parts()[index].as(shape);
  }
  return like.generator().vec(shape);
}

// Calls `emit(dst, first, others, index)` for each part. The first operand is brought into registers.
template <std::size_t count, class Emit>
Group combine(std::array<GroupSource, count>& given, Emit emit) {
  std::array<GroupSource, count> operands = std::move(given);
  if (operands[0].group() == nullptr) operands[0] = in_registers(group_among(operands[0], operands[1]), operands[0]);
  const Group& like = *operands[0].group();
  std::vector<Vec> parts;
  parts.reserve(like.parts().size());
  for (std::size_t index = 0; index < like.parts().size(); ++index) {
    parts.push_back(register_for(operands, like, index));
    const auto other = [&](std::size_t operand) { return operands[operand].part(like, index); };
    emit(parts.back(), like.parts()[index], other, index);
  }
  return like.with_parts(std::move(parts));
}

bool commutes(Binary operation) {
  using enum Binary;
  return operation == add || operation == mul || operation == bit_and || operation == bit_or || operation == bit_xor ||
         operation == min_or_nan || operation == max_or_nan || operation == add_saturated;
}

}  // namespace

Group in_registers(const Group& like, GroupSource source) {
  const GroupSource own = std::move(source);
  std::vector<Vec> parts;
  parts.reserve(like.parts().size());
  for (std::size_t index = 0; index < like.parts().size(); ++index) {
    const bool shared = index > 0 && own.group() == nullptr && own.memory() == nullptr;
    const VecShape shape = like.parts()[index].shape();
    parts.push_back(shared ? parts[0] : in_register(like.generator(), shape, own.part(like, index)).as(shape));
  }
  return like.with_parts(std::move(parts));
}

Group group_result(Binary operation, GroupSource a, GroupSource b) {
  if (a.group() == nullptr && commutes(operation)) std::swap(a, b);
  // If one operand is a constant that isn't NaN, plain min or max will do, since it returns a NaN in its second
  // operand.
  if ((operation == Binary::min_or_nan || operation == Binary::max_or_nan) && b.number() && !std::isnan(*b.number())) {
    return group_result(operation == Binary::min_or_nan ? Binary::min : Binary::max, std::move(b), std::move(a));
  }
  std::array operands{std::move(a), std::move(b)};
  return combine(operands, [&](const Vec& dst, const Vec& first, const auto& other, std::size_t) {
    compute(operation, dst, first, other(1));
  });
}

Group group_result(Shift shift, Group a, int bits) {
  return map_parts(std::move(a), [&](Vec part, std::size_t) { return result_of(shift, std::move(part), bits); });
}

Group group_result(Unary operation, Group a) {
  return map_parts(std::move(a), [&](Vec part, std::size_t) { return UnaryVerb{operation}(std::move(part)); });
}

Group group_result(Fused operation, GroupSource a, GroupSource b, GroupSource c) {
  if (a.group() == nullptr) std::swap(a, b);
  std::array operands{std::move(a), std::move(b), std::move(c)};
  return combine(operands, [&](const Vec& dst, const Vec& first, const auto& other, std::size_t) {
    const Source factor = other(1);
    compute(operation, dst, first, factor, other(2));
  });
}

Group map_parts(Group group, const std::function<Vec(Vec part, std::size_t index)>& verb) {
  Group own = std::move(group);
  std::vector<Vec> parts = std::move(own).release();
  for (std::size_t index = 0; index < parts.size(); ++index) parts[index] = verb(std::move(parts[index]), index);
  return own.with_parts(std::move(parts));  // NOLINT(bugprone-use-after-move): it keeps its width
}

GroupCondition compare(Comparison comparison, const Group& a, const GroupSource& b) {
  GroupCondition condition;
  for (const Vec& part : a.parts()) condition.push_back(compare(comparison, part, b.part(a, condition.size())));
  return condition;
}

GroupCondition not_positive(const Group& x) {
  GroupCondition condition;
  for (const Vec& part : x.parts()) condition.push_back(not_positive(part));
  return condition;
}

Group select(const GroupCondition& condition, GroupSource if_true, GroupSource if_false) {
  std::array operands{std::move(if_false), std::move(if_true)};
  return combine(operands, [&](const Vec& dst, const Vec& otherwise, const auto& other, std::size_t index) {
    select(dst, condition.at(index), other(1), otherwise);
  });
}

Group keep_where(const GroupCondition& condition, Group value) {
  return map_parts(std::move(value),
                   [&](Vec part, std::size_t index) { return keep_where(condition.at(index), std::move(part)); });
}

Group compute_where(const GroupCondition& condition, Binary operation, Group a, const GroupSource& b) {
  std::vector<Source> others;
  for (std::size_t index = 0; index < a.parts().size(); ++index) others.push_back(b.part(a, index));
  return map_parts(std::move(a), [&](Vec part, std::size_t index) {
    return compute_where(condition.at(index), operation, std::move(part), others[index]);
  });
}

}  // namespace benchjit::emit
