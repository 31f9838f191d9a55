#include "engine/generate/pointers.hpp"

#include <algorithm>
#include <cstdlib>

namespace benchjit::engine {

namespace {

// A displacement has only 32 bits.
constexpr std::int64_t within_reach = std::int64_t{1} << 29;

}  // namespace

Pointers::Pointers(Walker& walker, std::span<const View> views, int reserved) : walker_(walker) {
  // Two more stay free for the pointers that aren't kept.
  for (const View& view : views) {
    if (kept_for(view) != nullptr || walker.generator().general_pool().free_count() <= reserved + 2) continue;
    walker.kept().push_back({view, walker.pointer(view)});
  }
}

// Tables near one another in scratch share a pointer.
const Walker::Kept* Pointers::kept_for(const View& view) const {
  const auto found = std::ranges::find_if(walker_.kept(), [&](const Walker::Kept& kept) {
    return kept.view.buffer == view.buffer && kept.view.track == view.track &&
           std::abs(kept.view.byte_offset - view.byte_offset) < within_reach;
  });
  return found != walker_.kept().end() ? &*found : nullptr;
}

Location Pointers::locate(const View& view, std::int64_t offset) const {
  View from = view;
  from.byte_offset += offset * bytes_of(view.type);
  if (const Walker::Kept* kept = kept_for(from)) {
    return {kept->pointer + static_cast<std::size_t>(from.byte_offset - kept->view.byte_offset), view.type};
  }
  const emit::Gpr pointer = walker_.pointer(from);
  return {.address = pointer, .type = view.type, .pointer = pointer};
}

Location Pointers::locate(const View& view, const Xbyak::Reg64& index, std::int64_t offset) const {
  Location location = locate(view, offset);
  location.address = location.address + index * bytes_of(view.type);
  return location;
}

}  // namespace benchjit::engine
