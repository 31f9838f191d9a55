#include "engine/generate/pointers.hpp"

#include <algorithm>
#include <cstdlib>

namespace benchjit::engine {

namespace {

constexpr std::int64_t within_reach = std::int64_t{1} << 29;

}  // namespace

Pointers::Pointers(Walker& walker, std::span<const View> views, int reserved) : walker_(walker) {
  // Two more stay free for the pointers that aren't kept.
  for (const View& view : views) {
    if (kept_for(view) != nullptr || walker.generator().general_pool().free_count() <= reserved + 2) continue;
    kept_.push_back({view, walker.buffer(view.buffer, view.byte_offset)});
  }
}

// Tables near one another in scratch share a pointer.
const Pointers::Kept* Pointers::kept_for(const View& view) const {
  const auto found = std::ranges::find_if(kept_, [&](const Kept& kept) {
    return kept.view.buffer == view.buffer && std::abs(kept.view.byte_offset - view.byte_offset) < within_reach;
  });
  return found != kept_.end() ? &*found : nullptr;
}

Location Pointers::start_of(const View& view) const {
  if (const Kept* kept = kept_for(view)) {
    return {kept->pointer + static_cast<std::size_t>(view.byte_offset - kept->view.byte_offset), view.type};
  }
  const emit::Gpr pointer = walker_.buffer(view.buffer, view.byte_offset);
  return {.address = pointer, .type = view.type, .pointer = pointer};
}

Location Pointers::locate(const View& view, const Xbyak::Reg64& index, std::int64_t offset) const {
  // A displacement has only 32 bits.
  const bool is_far = std::abs(offset * bytes_of(view.type)) >= within_reach;
  const std::int64_t in_pointer = is_far ? offset : 0;
  Location location = start_of({view.buffer, view.byte_offset + in_pointer * bytes_of(view.type), view.type});
  location.address = location.at(offset - in_pointer) + index * bytes_of(view.type);
  return location;
}

Location Pointers::locate(const Binding& binding, const Xbyak::Reg64& index, std::int64_t offset) const {
  Location location = locate(binding.view, index, offset);
  location.prepare = &binding.prepare;
  return location;
}

Location Pointers::locate(const Binding& scalar) const {
  Location location = start_of(scalar.view);
  location.prepare = &scalar.prepare;
  return location;
}

}  // namespace benchjit::engine
