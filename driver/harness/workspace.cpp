#include "driver/harness/workspace.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/base/bulk_writes.hpp"
#include "driver/base/random.hpp"
#include "driver/base/resources.hpp"
#include "driver/base/round_up.hpp"

namespace benchjit::driver {
namespace {

constexpr std::size_t line_bytes = 64;

// Neither zero nor a poison, either of which a stray store might carry.
std::byte draw_canary(Random& random) { return static_cast<std::byte>(0x81 + random.below(0x40)); }

std::string size_text(double bytes) {
  const double mebibytes = bytes / (1 << 20);
  return mebibytes < 1024 ? fmt::format("{:.0f} MiB", mebibytes) : fmt::format("{:.1f} GiB", mebibytes / 1024);
}

void copy_in_parallel(const std::byte* from, std::span<std::byte> to) {
  constexpr std::size_t piece_bytes = 65536;
  write_pieces(to, piece_bytes, [&](std::size_t piece, std::byte*) { return from + piece * piece_bytes; });
}

}  // namespace

void Workspace::reserve(std::span<const Tensor> tensors, const Needs& needs) {
  tensors_.assign(tensors.begin(), tensors.end());
  // An empty tensor needs an address too.
  const std::size_t least = std::max<std::size_t>(needs.least, 1);
  const std::size_t first_packed_buffer = first_tensor_buffer + tensors.size();
  while (buffers_.size() < first_packed_buffer + needs.packed.size()) buffers_.emplace_back();
  std::vector<std::size_t> needed(buffers_.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) needed[first_tensor_buffer + i] = std::max(tensors[i].bytes, least);
  const auto if_any = [&](std::size_t bytes) { return bytes == 0 ? 0 : std::max(bytes, least); };
  needed[scratch_buffer] = if_any(needs.scratch);
  for (std::size_t i = 0; i < needs.packed.size(); ++i) needed[first_packed_buffer + i] = if_any(needs.packed[i]);
  packed_ = nullptr;
  needed[spare_buffer] = needs.spare;
  make_room(needed, needs.elsewhere);
}

void Workspace::make_room(const std::vector<std::size_t>& needed, std::size_t elsewhere) {
  // In doubles, since a kernel may ask for any size, and a sum could wrap.
  auto total_needed = static_cast<double>(elsewhere);
  double total_wanted = total_needed;
  double held = 0;
  std::vector<std::size_t> wanted(needed.size());
  for (std::size_t i = 0; i < needed.size(); ++i) {
    wanted[i] = std::max(needed[i], buffers_[i].capacity());
    total_needed += static_cast<double>(needed[i]);
    total_wanted += static_cast<double>(wanted[i]);
    held += static_cast<double>(buffers_[i].capacity());
  }
  constexpr double not_worth_asking = 16 << 20;
  if (total_wanted - held > not_worth_asking && total_wanted > static_cast<double>(available_memory()) / 2) {
    // The system counts only the pages that were touched, so in a close case its answer is clear only when we hold
    // none.
    for (GuardedBuffer& buffer : buffers_) buffer.release();
    const auto available = static_cast<double>(available_memory());
    if (total_needed > available) {
      throw TooLarge(
          fmt::format("needs {} of memory, but {} is available", size_text(total_needed), size_text(available)));
    }
    if (total_wanted > available / 2) wanted = needed;
  }
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (wanted[i] > buffers_[i].capacity()) buffers_[i].allocate(wanted[i]);
  }
}

void Workspace::place_one(std::size_t buffer, std::size_t bytes, std::size_t alignment) {
  using enum Placement::Kind;
  Random random(derive_seed(seed_, buffer));
  const std::byte canary = draw_canary(random);
  const auto place_at = [&](Edge edge, std::size_t margin) { buffers_[buffer].place(bytes, edge, margin, canary); };
  // On the side of `edge` the canaries reach the guard, so that a stray write is seen at any distance.
  const auto misalign_by = [&](Edge edge, std::size_t elements) {
    const std::size_t offset = elements * alignment % line_bytes;
    if (edge == Edge::start) return place_at(edge, 4 * line_bytes + offset);
    place_at(edge, 4 * line_bytes + round_up_to(margins_.after, line_bytes) + (0 - bytes - offset) % line_bytes);
  };
  switch (placement_.kind) {
    case against_end: return place_at(Edge::end, round_up_to(margins_.after, alignment));
    case against_start: return place_at(Edge::start, round_up_to(margins_.before, line_bytes));
    case before_read_only: place_at(Edge::end, 0); return buffers_[buffer].let_guard_be_read();
    case odd: return misalign_by(Edge::end, 2 * random.below(line_bytes) + 1);
    case anywhere: return misalign_by(Edge::start, random.below(line_bytes));
    case in_step: return misalign_by(Edge::end, placement_.offset / alignment);
    case staggered: return misalign_by(Edge::start, placement_.offset / alignment + buffer * (buffer + 1) / 2);
  }
}

Buffers Workspace::place(Placement placement, Margins margins, std::uint64_t seed) {
  placement_ = placement;
  margins_ = margins;
  seed_ = seed;
  Buffers buffers;
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    place_one(first_tensor_buffer + i, tensors_[i].bytes, tensors_[i].alignment);
    buffers.tensors[i] = buffer_of(i).tensor().data();
  }
  return buffers;
}

void Workspace::seal_inputs() {
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    if (tensors_[i].role != Role::output) buffer_of(i).seal();
  }
}

void Workspace::invert_all_inputs_but_weights() {
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    if (tensors_[i].role == Role::input) buffer_of(i).invert();
  }
}

Buffers Workspace::prepare_call(std::size_t scratch_bytes, std::byte poison) {
  Buffers call;
  for (std::size_t i = 0; i < tensors_.size(); ++i) call.tensors[i] = buffer_of(i).tensor().data();
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    if (const std::optional<std::size_t> input = tensors_[i].overwrites) {
      copy_in_parallel(buffer_of(*input).tensor().data(), buffer_of(i).tensor());
      call.tensors[*input] = call.tensors[i];
    } else if (tensors_[i].role == Role::output) {
      write_repeated(buffer_of(i).tensor(), {&poison, 1});
    }
  }
  has_scratch_ = scratch_bytes > 0;
  if (has_scratch_) {
    place_one(scratch_buffer, scratch_bytes, 1);
    write_repeated(buffers_[scratch_buffer].tensor(), {&poison, 1});
    call.scratch = buffers_[scratch_buffer].tensor().data();
  }
  return call;
}

void* Workspace::prepare_packed(std::size_t which, std::size_t bytes, std::byte poison) {
  packed_ = bytes == 0 ? nullptr : &buffers_[first_tensor_buffer + tensors_.size() + which];
  if (packed_ == nullptr) return nullptr;
  Random random(seed_);
  if (placement_.kind == Placement::Kind::against_start) {
    packed_->place(bytes, Edge::start, round_up_to(margins_.before, line_bytes), draw_canary(random));
  } else {
    packed_->place(bytes, Edge::end, round_up_to(bytes + margins_.after, line_bytes) - bytes, draw_canary(random));
  }
  write_repeated(packed_->tensor(), {&poison, 1});
  return packed_->tensor().data();
}

void Workspace::seal_packed() {
  if (packed_ != nullptr) packed_->seal();
}

void Workspace::inspect(Findings& findings) {
  for (std::size_t i = 0; i < tensors_.size(); ++i) buffer_of(i).inspect(tensors_[i].name, findings);
  if (has_scratch_) buffers_[scratch_buffer].inspect("scratch", findings);
  if (packed_ != nullptr) packed_->inspect("packed", findings);
}

void Workspace::publish(Activity& activity) {
  activity.forget_regions();
  for (std::size_t i = 0; i < tensors_.size(); ++i) activity.add_region(tensors_[i].name, buffer_of(i).tensor());
  if (has_scratch_) activity.add_region("scratch", buffers_[scratch_buffer].tensor());
  if (packed_ != nullptr) activity.add_region("packed", packed_->tensor());
}

std::span<std::byte> Workspace::spare(std::size_t bytes, Pages pages) {
  if (bytes == 0) return {};
  GuardedBuffer& buffer = buffers_[spare_buffer];
  buffer.use_pages(pages);
  buffer.place(bytes, Edge::start, 0, std::byte{});
  return buffer.tensor();
}

}  // namespace benchjit::driver
