#include "benchjit/byte_mover.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <stdexcept>

#include "benchjit/cpu.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/operations.hpp"
#include "engine/core/team.hpp"
#include "engine/core/walker.hpp"
#include "known.hpp"

namespace benchjit {
namespace {

using engine::Call;
using engine::Frame;
using engine::Walk;
using engine::Walker;

enum class Stores : std::uint8_t { cached, streaming };

struct Method {
  Stores stores;
  int shares;
};

// One iteration moves this many bytes of the longest stream, and proportionally fewer of each shorter one.
constexpr std::int64_t turn_bytes = 256;
// Each stream in a loop takes a general register for its pointer.
constexpr std::size_t max_side_by_side = 8;

// A loop's position in one stream, which is byte `first_byte + a * scale` for the walk's index `a`.
struct Cursor {
  std::size_t stream;
  std::int64_t first_byte;
  int scale;
};

// One loop, over some streams side by side.
struct Leg {
  Walk walk;
  std::vector<Cursor> cursors;
};

Leg straight_leg(std::int64_t length, std::int64_t stretch) {
  Leg leg;
  leg.walk.length = length;
  leg.walk.stretch = stretch;
  return leg;
}

// The first loop takes all the long streams side by side, as a real kernel would. What is left of each stream then gets
// a loop of its own.
std::vector<Leg> plan_legs(std::span<const Stream> streams) {
  std::size_t longest = 0;
  for (const Stream& stream : streams) longest = std::max(longest, stream.bytes);
  const std::size_t turns = longest / turn_bytes;
  const auto length = static_cast<std::int64_t>(turns) * engine::cache_line;
  std::vector<Leg> legs;
  legs.push_back(straight_leg(length, engine::cache_line));
  for (std::size_t index = 0; index < streams.size(); ++index) {
    const std::size_t bytes = streams[index].bytes;
    const std::size_t per_turn = turns == 0 ? 0 : std::min<std::size_t>(bytes / turns, turn_bytes);
    const bool has_pointer = legs.front().cursors.size() < max_side_by_side;
    const auto scale = has_pointer ? static_cast<int>(std::bit_floor(per_turn / engine::cache_line)) : 0;
    if (scale != 0) legs.front().cursors.push_back({index, 0, scale});
    if (const std::int64_t left = static_cast<std::int64_t>(bytes) - length * scale; left != 0) {
      legs.emplace_back(straight_leg(left, turn_bytes)).cursors.push_back({index, length * scale, 1});
    }
  }
  return legs;
}

void emit_leg(Walker& walker, const Leg& leg, std::span<const Stream> streams, Stores stores) {
  emit::Generator& g = walker.generator();
  const emit::VecShape shape{DataType::u8, g.isa().vector_bytes};
  std::vector<emit::Gpr> pointers;
  for (const Cursor& cursor : leg.cursors) pointers.push_back(walker.pointer({cursor.stream, cursor.first_byte}));
  // The filler isn't zero, because some machines write lines of zeros faster than any others.
  const emit::Vec filler = g.vec(shape);
  g.move(filler, g.constants().address(emit::repeated(std::uint64_t{0x0123456789abcdef})));
  walker.each_stretch(leg.walk, [&](int count) {
    for (int offset = 0; offset < turn_bytes; offset += shape.bytes) {
      std::optional<emit::Vec> carried;
      for (const Access access : {Access::read, Access::write}) {
        for (std::size_t index = 0; index < pointers.size(); ++index) {
          const Cursor& cursor = leg.cursors[index];
          const int bytes = std::min(shape.bytes, count * cursor.scale - offset);
          if (streams[cursor.stream].access != access || bytes <= 0) continue;
          const Xbyak::RegExp at = pointers[index] + walker.a() * cursor.scale + static_cast<std::size_t>(offset);
          if (access == Access::read) {
            const emit::Vec value = emit::load(g, shape, at, bytes);
            if (!carried) carried = value;
          } else if (stores == Stores::streaming) {
            emit::store_streaming(at, carried.value_or(filler), bytes, engine::cache_line);
          } else {
            emit::store(at, carried.value_or(filler), bytes);
          }
        }
      }
    }
  });
  if (stores == Stores::streaming) g.sfence();
}

}  // namespace

struct ByteMover::Program {
  Code code;
  std::vector<std::vector<Call>> shares;
  engine::Team team;
};

ByteMover::ByteMover(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

std::vector<ByteMover> ByteMover::candidates(std::span<const Stream> streams, int threads) {
  if (streams.size() > engine::max_buffers) throw std::invalid_argument("too many streams to move");
  const engine::Team team(threads);
  std::int64_t bytes = 0;
  for (const Stream& stream : streams) {
    require_known("a stream's access", stream.access, Access::write);
    bytes += static_cast<std::int64_t>(stream.bytes);
  }
  // Near a threshold for threads or for streaming stores, either choice may be faster, so both are offered.
  std::vector<Method> methods;
  const int shares = engine::shares_for(4 * bytes, threads);
  methods.push_back({Stores::cached, shares});
  if (shares > 1 && bytes < 4 * engine::min_share_bytes) methods.push_back({Stores::cached, 1});
  if (static_cast<std::size_t>(bytes) > host_caches().l2) methods.push_back({Stores::streaming, shares});

  const std::vector<Leg> legs = plan_legs(streams);
  std::vector<ByteMover> movers;
  for (const Method& method : methods) {
    emit::Generator generator(host_isa().value());
    Walker walker(generator);
    std::vector<std::vector<Call>> calls(static_cast<std::size_t>(method.shares));
    for (const Leg& leg : legs) {
      const std::int64_t routine = walker.routine([&] { emit_leg(walker, leg, streams, method.stores); });
      for (int share = 0; share < method.shares; ++share) {
        for (Call& call : share_of(leg.walk, share, method.shares)) {
          call.routine = routine;
          calls[static_cast<std::size_t>(share)].push_back(call);
        }
      }
    }
    movers.push_back(ByteMover(std::make_shared<Program>(Program{walker.finish(), std::move(calls), team})));
  }
  return movers;
}

void ByteMover::operator()(std::span<void* const> buffers) const {
  const Program& program = *program_;
  program.team.run_shares(static_cast<int>(program.shares.size()), [&](int share) {
    Frame frame;
    std::ranges::copy(buffers, frame.buffers.begin());
    for (const Call& call : program.shares[static_cast<std::size_t>(share)]) {
      frame.call = &call;
      program.code.entry()(&frame);
    }
  });
}

}  // namespace benchjit
