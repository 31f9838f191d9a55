#include "reference/core/walk.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

void flush_subnormals(Type type, const void* stored, std::size_t count, void* flushed) {
  Values values;
  widen_all(type, stored, count, values.data());
  const double least = smallest_normal(type);
  for (std::size_t i = 0; i < count; ++i) {
    if (std::fabs(values[i]) < least) values[i] = std::copysign(0.0, values[i]);
  }
  round_all(values.data(), count, type, flushed);
}

}  // namespace

Walk::Walk(const Layout& walked, const Inputs& inputs, std::size_t thread)
    : walked_(walked),
      inputs_(inputs),
      thread_(thread),
      one_element_(walked.plain(Index(walked.dims().size(), 1))),
      own_(walked, one_element_) {}

void Walk::seek(std::int64_t strip) {
  if (std::exchange(strip_, strip) != strip) own_.seek(strip);
}

Walk::Partner* Walk::partner_for(const Layout& layout) {
  for (const auto& [address, partner] : known_) {
    if (address == &layout) return partner;
  }
  if (layout == walked_) return known_.emplace_back(&layout, nullptr).second;
  const auto same = std::ranges::find_if(partners_, [&](const Partner& each) { return *each.layout == layout; });
  Partner& partner = same != partners_.end() ? *same : partners_.emplace_back(Partner{&layout, {walked_, layout}});
  return known_.emplace_back(&layout, &partner).second;
}

const Strips& Walk::partners_in(const Layout& layout) {
  Partner* partner = partner_for(layout);
  if (std::exchange(partner->strip, strip_) != strip_) partner->strips.seek(strip_);
  return partner->strips;
}

std::size_t Walk::period_of(const Layout& layout) {
  return partner_for(layout) == nullptr ? size() : partners_in(layout).period();
}

void Walk::repeat_period(const Layout& layout, void* elements, std::size_t element_bytes) {
  if (partner_for(layout) != nullptr) partners_in(layout).repeat_period(elements, element_bytes);
}

// Work on a strip reads memory in short bursts, between which the hardware's own prefetching stands idle.
void Walk::prefetch_next_strip(const std::byte* tensor, std::size_t element_bytes) const {
  constexpr std::size_t line_bytes = 64;
  const std::size_t next = own_.start() + size();
  const std::size_t end = std::min(next + size(), static_cast<std::size_t>(walked_.size())) * element_bytes;
  for (std::size_t byte = next * element_bytes; byte < end; byte += line_bytes) __builtin_prefetch(tensor + byte, 0, 2);
}

const void* Walk::stored_period(const Operand& operand, StripBytes& room) {
  const std::size_t element_bytes = bytes_of(operand.type);
  const auto* tensor = static_cast<const std::byte*>(inputs_.addresses[operand.index]);
  const void* elements = room.data();
  if (partner_for(operand.layout) == nullptr) {
    elements = tensor + own_.start() * element_bytes;
    prefetch_next_strip(tensor, element_bytes);
  } else {
    partners_in(operand.layout).gather(tensor, room.data(), element_bytes);
  }
  if (inputs_.subnormals == Subnormals::kept || !is_floating(operand.type)) return elements;
  flush_subnormals(operand.type, elements, period_of(operand.layout), room.data());
  return room.data();
}

const void* Walk::stored(const Operand& operand, StripBytes& room) {
  const void* elements = stored_period(operand, room);
  repeat_period(operand.layout, room.data(), bytes_of(operand.type));
  return elements;
}

void Walk::read(const Operand& operand, Values& values, Type arithmetic) {
  StripBytes room;
  const std::size_t period = period_of(operand.layout);
  widen_all(operand.type, stored_period(operand, room), period, values.data());
  if (operand.type == Type::s32 && arithmetic == Type::f32) {
    for_each_lane(period, [x = values.data()](std::size_t i) { x[i] = static_cast<float>(x[i]); });
  }
  repeat_period(operand.layout, values.data(), sizeof(double));
}

void Walk::read(const Layout& layout, const double* table, Values& values) {
  if (partner_for(layout) == nullptr) {
    std::copy_n(table + own_.start(), size(), values.data());
    return;
  }
  partners_in(layout).gather(table, values.data(), sizeof(double));
  repeat_period(layout, values.data(), sizeof(double));
}

void Walk::write(const Operand& operand, const void* elements) {
  const std::size_t element_bytes = bytes_of(operand.type);
  auto* tensor = static_cast<std::byte*>(inputs_.addresses[operand.index]);
  if (partner_for(operand.layout) != nullptr)
    return partners_in(operand.layout).scatter(elements, tensor, element_bytes);
  std::memcpy(tensor + own_.start() * element_bytes, elements, size() * element_bytes);
}

void Walker::start(const Inputs& inputs, const Team& team) {
  inputs_ = inputs;
  team_ = team;
  while (by_thread_.size() < static_cast<std::size_t>(team.threads)) by_thread_.emplace_back();
}

Walk& Walker::walk(const Layout& layout, std::size_t thread) {
  for (Walk& known : by_thread_[thread]) {
    if (known.layout() == layout) return known;
  }
  return by_thread_[thread].emplace_back(layout, inputs_, thread);
}

void Walker::for_each_strip(const Layout& layout, int most_threads, const Visit& visit) {
  const auto strips = static_cast<std::size_t>(walk(layout, 0).strips().count());
  if (strips == 0) return;
  const std::size_t strip_bytes = static_cast<std::size_t>(layout.size()) / strips * sizeof(double);
  team_.share(strips, strip_bytes, most_threads, [&](std::size_t begin, std::size_t end, std::size_t thread) {
    Walk& own = walk(layout, thread);
    for (std::size_t strip = begin; strip < end; ++strip) {
      own.seek(static_cast<std::int64_t>(strip));
      visit(own);
    }
  });
}

}  // namespace benchjit::reference
