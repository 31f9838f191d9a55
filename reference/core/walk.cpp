#include "reference/core/walk.hpp"

#include <algorithm>
#include <cmath>

#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

Number flushed(Number number) {
  const double value = number.value();
  if (std::fabs(value) < smallest_normal(number.type)) return Number::rounded(number.type, std::copysign(0.0, value));
  return number;
}

void flush_subnormals(Type type, const void* stored, std::size_t count, void* results) {
  Room<double> room;
  widen_all(type, stored, count, room.data());
  for_each_lane(count, [x = room.data(), least = smallest_normal(type)](std::size_t i) {
    x[i] = std::fabs(x[i]) < least ? std::copysign(0.0, x[i]) : x[i];
  });
  round_all(room.data(), count, type, results);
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

const Strips* Walk::partners_in(const Layout& layout) {
  Partner* partner = partner_for(layout);
  if (partner == nullptr) return nullptr;
  if (std::exchange(partner->strip, strip_) != strip_) partner->strips.seek(strip_);
  return &partner->strips;
}

void Walk::prefetch_next_strip(const std::byte* tensor, std::size_t element_bytes) const {
  // A smaller tensor is likely to be in the caches already, and then prefetching only takes time.
  constexpr std::size_t least_bytes = std::size_t{8} << 20;
  const auto elements = static_cast<std::size_t>(walked_.size());
  if (elements * element_bytes < least_bytes) return;
  const std::size_t next = own_.start() + size();
  read_ahead.add(tensor + next * element_bytes, tensor + std::min(next + size(), elements) * element_bytes);
}

// Reads only the first period of a broadcast operand, since the values repeat after that.
const void* Walk::stored_period(const Operand& operand, const Strips* partners, void* room) {
  const std::size_t element_bytes = bytes_of(operand.type);
  const auto* tensor = static_cast<const std::byte*>(address_of(operand));
  const void* elements = room;
  if (partners == nullptr) {
    elements = tensor + own_.start() * element_bytes;
    prefetch_next_strip(tensor, element_bytes);
  } else {
    partners->gather(tensor, room, element_bytes);
  }
  if (inputs_.subnormals == Subnormals::kept || !is_floating(operand.type)) return elements;
  flush_subnormals(operand.type, elements, partners != nullptr ? partners->period() : size(), room);
  return room;
}

const void* Walk::stored(const Operand& operand, StripBytes& room) {
  const Strips* partners = partners_in(operand.layout);
  const void* elements = stored_period(operand, partners, room.data());
  if (partners != nullptr) partners->repeat_period(room.data(), bytes_of(operand.type));
  return elements;
}

template <class Real>
const Real* Walk::read_afresh(const Operand& operand, Real* room) {
  const Strips* partners = partners_in(operand.layout);
  const Real* values = room;
  if (operand.type == type_of<Real>) {
    values = static_cast<const Real*>(stored_period(operand, partners, room));
  } else {
    StripBytes narrow;
    const void* elements = stored_period(operand, partners, narrow.data());
    widen_all(operand.type, elements, partners != nullptr ? partners->period() : size(), room);
  }
  if (partners != nullptr) partners->repeat_period(room, sizeof(Real));
  return values;
}

Walk::Kept& Walk::kept_for(const Operand& operand, Type type) {
  for (Kept& kept : kept_) {
    if (kept.operand == &operand && kept.type == type) return kept;
  }
  Kept& kept = kept_.emplace_back();
  kept.operand = &operand;
  kept.type = type;
  return kept;
}

void Walk::forget_values() {
  for (Kept& kept : kept_) kept.size = 0;
}

template <class Real>
const Real* Walk::read(const Operand& operand, Room<Real>& room) {
  if (operand.constant) return repeated(*operand.constant, room);
  const Partner* partner = partner_for(operand.layout);
  if (partner == nullptr || !partner->strips.is_steady()) return read_afresh(operand, room.data());
  Kept& kept = kept_for(operand, type_of<Real>);
  if (kept.size < size()) {
    read_afresh(operand, kept.values.data<Real>());
    kept.size = size();
  }
  return kept.values.data<Real>();
}

template <class Real>
const Real* Walk::repeated(double value, Room<Real>& room) const {
  for_each_lane(size(), [to = room.data(), each = static_cast<Real>(value)](std::size_t i) { to[i] = each; });
  return room.data();
}

template const float* Walk::read(const Operand&, Room<float>&);
template const double* Walk::read(const Operand&, Room<double>&);
template const float* Walk::repeated(double, Room<float>&) const;
template const double* Walk::repeated(double, Room<double>&) const;

Number Element::number(const Operand& operand) const {
  const Number stored = Number::load(operand.type, walk_.address_of(operand), offset_in(operand.layout));
  return subnormals() == Subnormals::flushed ? flushed(stored) : stored;
}

void Walker::start(const Inputs& inputs, const Team& team) {
  inputs_ = inputs;
  team_ = team;
  by_thread_.resize(std::max(by_thread_.size(), static_cast<std::size_t>(team.threads)));
  for (std::list<Walk>& walks : by_thread_) std::ranges::for_each(walks, &Walk::forget_values);
}

Walk& Walker::walk(const Layout& layout, std::size_t thread) {
  for (Walk& known : by_thread_[thread]) {
    if (known.layout() == layout) return known;
  }
  return by_thread_[thread].emplace_back(layout, inputs_, thread);
}

Walk& Walker::walk_beside(const Walk& other) {
  Walk& own = walk(other.layout(), other.thread());
  own.seek(other.strip());
  return own;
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
