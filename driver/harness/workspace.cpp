#include "driver/harness/workspace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "driver/base/available_memory.hpp"
#include "driver/base/parallel.hpp"
#include "driver/base/random.hpp"
#include "driver/base/round_up.hpp"

namespace benchjit::driver {
namespace {

std::string size_text(std::size_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  return mebibytes < 1024 ? fmt::format("{:.0f} MiB", mebibytes) : fmt::format("{:.1f} GiB", mebibytes / 1024);
}

}  // namespace

void Workspace::reserve(std::span<const Tensor> tensors, const Needs& needs) {
  tensors_.assign(tensors.begin(), tensors.end());
  // An empty tensor needs an address too.
  const std::size_t least = std::max<std::size_t>(needs.least, 1);
  Sizes needed{};
  for (std::size_t slot = 0; slot < tensors.size(); ++slot) needed[slot] = std::max(tensors[slot].bytes, least);
  needed[scratch_slot] = needs.scratch == 0 ? 0 : std::max(needs.scratch, least);
  needed[spare_slot] = needs.spare;
  make_room(needed, needs.elsewhere);
}

void Workspace::make_room(const Sizes& needed, std::size_t elsewhere) {
  const auto total = [&](const Sizes& sizes) { return std::accumulate(sizes.begin(), sizes.end(), elsewhere); };
  Sizes wanted{};
  std::size_t growth = elsewhere;
  for (std::size_t slot = 0; slot < needed.size(); ++slot) {
    wanted[slot] = std::max(needed[slot], buffers_[slot].capacity());
    growth += wanted[slot] - buffers_[slot].capacity();
  }
  constexpr std::size_t not_worth_asking = std::size_t{16} << 20;
  if (growth > not_worth_asking) {
    // The system counts only the pages that were touched, so its answer is clear only when we hold none.
    for (GuardedBuffer& buffer : buffers_) buffer.release();
    const std::size_t available = available_memory();
    if (total(needed) > available) {
      throw TooLarge(
          fmt::format("needs {} of memory, but {} is available", size_text(total(needed)), size_text(available)));
    }
    if (total(wanted) > available / 2) wanted = needed;
  }
  for (std::size_t slot = 0; slot < needed.size(); ++slot) {
    if (wanted[slot] > buffers_[slot].capacity()) buffers_[slot].allocate(wanted[slot]);
  }
}

void Workspace::place_one(std::size_t slot, std::size_t bytes, std::size_t alignment) {
  Random random(derive_seed(seed_, slot));
  // Neither zero nor a poison, either of which a stray store might carry.
  const auto canary = static_cast<std::byte>(0x81 + random.below(0x40));
  GuardedBuffer& buffer = buffers_[slot];
  switch (placement_) {
    case Placement::against_end: return buffer.place(bytes, Edge::end, round_up_to(slack_.after, alignment), canary);
    case Placement::against_start: return buffer.place(bytes, Edge::start, round_up_to(slack_.before, 64), canary);
    case Placement::misaligned: break;
  }
  const std::size_t odd = 2 * random.below(std::max<std::size_t>(32 / alignment, 1)) + 1;
  buffer.place(bytes, Edge::start, 256 + odd * alignment, canary);
}

Buffers Workspace::place(Placement placement, Slack slack, std::uint64_t seed) {
  placement_ = placement;
  slack_ = slack;
  seed_ = seed;
  Buffers buffers;
  for (std::size_t slot = 0; slot < tensors_.size(); ++slot) {
    place_one(slot, tensors_[slot].bytes, tensors_[slot].alignment);
    buffers.tensors[slot] = buffers_[slot].tensor().data();
  }
  return buffers;
}

void Workspace::seal_inputs() {
  for (std::size_t slot = 0; slot < tensors_.size(); ++slot) {
    if (tensors_[slot].role != Role::output) buffers_[slot].seal();
  }
}

Buffers Workspace::prepare_call(std::size_t scratch_bytes, std::byte poison) {
  const auto set = [&](std::size_t slot, const std::byte* values) {
    const std::span<std::byte> bytes = buffers_[slot].tensor();
    in_parallel(bytes.size(), 1, [&](const Share& share) {
      values != nullptr ? std::memcpy(&bytes[share.begin], values + share.begin, share.end - share.begin)
                        : std::memset(&bytes[share.begin], static_cast<int>(poison), share.end - share.begin);
    });
    return bytes.data();
  };
  Buffers call;
  for (std::size_t slot = 0; slot < tensors_.size(); ++slot) call.tensors[slot] = buffers_[slot].tensor().data();
  for (std::size_t slot = 0; slot < tensors_.size(); ++slot) {
    if (const std::optional<std::size_t> input = tensors_[slot].overwrites) {
      call.tensors[*input] = set(slot, buffers_[*input].tensor().data());
    } else if (tensors_[slot].role == Role::output) {
      set(slot, nullptr);
    }
  }
  has_scratch_ = scratch_bytes > 0;
  if (has_scratch_) {
    place_one(scratch_slot, scratch_bytes, 1);
    call.scratch = set(scratch_slot, nullptr);
  }
  return call;
}

void Workspace::inspect(Findings& findings) {
  for (std::size_t slot = 0; slot < tensors_.size(); ++slot) buffers_[slot].inspect(tensors_[slot].name, findings);
  if (has_scratch_) buffers_[scratch_slot].inspect("scratch", findings);
}

void Workspace::publish(Activity& activity) const {
  activity.forget_regions();
  for (std::size_t slot = 0; slot < tensors_.size(); ++slot) {
    activity.add_region(tensors_[slot].name, buffers_[slot].tensor());
  }
  if (has_scratch_) activity.add_region("scratch", buffers_[scratch_slot].tensor());
}

std::span<std::byte> Workspace::spare(std::size_t bytes) {
  if (bytes == 0) return {};
  buffers_[spare_slot].place(bytes, Edge::start, 0, std::byte{});
  return buffers_[spare_slot].tensor();
}

}  // namespace benchjit::driver
