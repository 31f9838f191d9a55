// A Chunk is what a formula works on: a few vectors of consecutive elements, each called a part. It hides the layouts,
// types and loops around them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "benchjit/emit/convert.hpp"
#include "benchjit/emit/group.hpp"
#include "engine/core/computation.hpp"

namespace benchjit::engine {

enum class Use : std::uint8_t { input, result, total };

// Evenly spaced elements in memory.
struct Location {
  Xbyak::RegExp address;
  DataType type;
  const Preparation* prepare = nullptr;
  int stream_alignment = 0;   // If not 0, stores bypass the caches, and the address is a multiple of it.
  bool is_uniform = false;    // One element is broadcast to every lane.
  bool has_slack = false;     // There is room past the last element, so a partial vector may be moved whole.
  bool may_be_input = false;  // A result that may be read too: in a call in place, or by a sum post-op.
  std::optional<emit::Gpr> pointer = std::nullopt;  // Keeps a register that the address uses from being freed.
  std::int64_t spacing = 1;                         // The stride between elements. Only a result's may be more than 1.

  Xbyak::RegExp at(std::int64_t element) const {
    return address + static_cast<std::size_t>(element * spacing * bytes_of(type));
  }
};

// These two load `count` elements from number `first`, or one element into every lane. They convert the values to
// `shape`'s type, and apply the location's `prepare`.
emit::Vec load_values(emit::Generator& generator, emit::VecShape shape, const Location& from, int first, int count);
emit::Vec broadcast_value(emit::Generator& generator, emit::VecShape shape, const Location& from);

void store_at(const Location& to, int first, const emit::Vec& bits, int count);

// Changes a register that holds part of a total.
using Update = std::function<void(const emit::Vec& accumulator)>;

// The callbacks through which a chunk reaches its operands. The routine around the chunk supplies them.
struct Site {
  // Where the chunk's elements of an operand are. It is empty for an input that must be fetched, and for a result that
  // this routine doesn't write.
  std::function<std::optional<Location>(OperandId, Use)> locate;
  // Returns one part of an input that has no location, such as one that is held in registers.
  std::function<emit::Vec(OperandId, int part)> fetch;
  // If set, it receives what store_bits is given for a result that has no location. `store` drops such a result.
  std::function<void(OperandId, std::vector<emit::Vec> bits)> keep;
  // Calls the given function with the total's combining operation and its accumulator for one part. It does nothing for
  // a total that this routine doesn't compute.
  std::function<void(OperandId, int part, const std::function<void(emit::Binary, const emit::Vec&)>&)> update;
};

inline constexpr int padding_slot = -1;

class Chunk {
 public:
  // The chunk has `count` elements. `slots` is empty or has an entry for each. An entry of padding_slot marks an
  // element as a layout's padding, where zero is stored.
  Chunk(emit::Generator& generator, const Site& site, emit::VecShape shape, int count, std::span<const int> slots = {})
      : generator_(generator), site_(site), shape_(shape), count_(count), slots_(slots) {}

  // How many vectors of the computing type the chunk has. The last may have dead lanes, which hold no element.
  int parts() const { return (count_ - 1) / shape_.lanes() + 1; }

  emit::Group load(OperandId input);
  emit::Vec load(OperandId input, int part) { return load(input, site_.locate(input, Use::input), part); }
  void store(OperandId result, emit::Group value, emit::Values values = emit::Values::any);

  // These load and store elements unconverted, in as few registers as hold them. The input must not be broadcast.
  std::vector<emit::Vec> load_bits(OperandId input);
  // The shape of the register in which load_bits gives the elements from `first` on.
  emit::VecShape shape_of_bits(DataType stored, int first = 0) const;
  void store_bits(OperandId result, std::vector<emit::Vec> bits);
  bool has_loaded_bits() const { return has_loaded_bits_; }
  // Converts parts from the computing type to the registers that store_bits takes.
  std::vector<emit::Vec> narrow(std::vector<emit::Vec> parts, DataType stored, emit::Values values) const;

  void accumulate(OperandId total, const emit::Group& terms);
  // Adds a * b to a sum. The product may or may not be rounded first.
  void accumulate_product(OperandId total, const emit::Group& a, const emit::Group& b);
  // Lets a formula change a total's accumulator itself. It must add nothing in dead lanes, where inputs that aren't
  // broadcast are zero.
  void update(OperandId total, int part, const Update& update);

 private:
  emit::Vec load(OperandId input, const std::optional<Location>& from, int part);
  int live_lanes(int part) const;
  int parts_per_register(DataType stored) const;

  emit::Generator& generator_;
  const Site& site_;
  emit::VecShape shape_;
  int count_;
  std::span<const int> slots_;
  bool has_loaded_bits_ = false;
};

// What is known of a tensor's values from its type alone.
emit::Values values_of(DataType type);

// The bits of a term that leaves a total unchanged. For a sum they are zero, which padding and cleared memory hold
// already.
std::uint64_t neutral_term(emit::Binary combine, DataType type);
void make_neutral(const emit::Vec& terms, emit::Binary combine);
emit::Vec neutral_terms(emit::Generator& generator, emit::VecShape shape, emit::Binary combine);

}  // namespace benchjit::engine
