// Reads tensors of any type and layout as plain arrays, a strip at a time, on several threads.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include "reference/core/layout.hpp"
#include "reference/core/ranges.hpp"
#include "reference/core/strips.hpp"

namespace benchjit::reference {

// One of an operation's tensors.
struct Operand {
  std::size_t index;  // Among the addresses.
  Type type;
  Layout layout;
  std::optional<double> constant{};  // In place of a tensor.
};

// A number for each element of a strip. The extra ones keep neighbouring arrays from sharing their cache sets.
template <class Real>
struct alignas(64) Room : std::array<Real, Strips::max_size + 48> {};

// Other people's ways to compute. A screen knows nothing of them.
struct Conventions {
  bool rounded_mean = false;  // It allows more.
  bool onnx = false;          // It allows other values instead.
};

struct Inputs {
  void* const* addresses = nullptr;
  Subnormals subnormals = Subnormals::kept;
  Conventions conventions{};
};

// One thread's place in one layout. Every operand is broadcast to that layout, and given in its order. What it gives
// for padding is unspecified. Layouts and operands are known by their address, so they must outlive it.
class Walk {
 public:
  Walk(const Layout& walked, const Inputs& inputs, std::size_t thread);
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;

  void seek(std::int64_t strip);

  const Layout& layout() const { return walked_; }
  std::size_t thread() const { return thread_; }
  Subnormals subnormals() const { return inputs_.subnormals; }
  Conventions conventions() const { return inputs_.conventions; }
  std::int64_t strip() const { return strip_; }
  std::size_t size() const { return own_.size(); }

  // For the strips' count, and this one's start and padding.
  const Strips& strips() const { return own_; }

  // The same strip, with its partners in another layout. Null if that equals the walked one.
  const Strips* partners_in(const Layout& layout);

  // Where the strip's element `place` lies in a layout. Not for padding.
  std::size_t offset_in(const Layout& layout, std::size_t place) {
    const Strips* partners = partners_in(layout);
    return partners != nullptr ? partners->partner_of(place) : own_.start() + place;
  }

  // In the operand's own type. They are in the tensor itself if they can be, and otherwise in `room`.
  const void* stored(const Operand& operand, StripBytes& room);

  // The same, as floats or doubles. What is the same for every strip is read once, until `forget_values`.
  template <class Real>
  const Real* read(const Operand& operand, Room<Real>& room);

  void forget_values();

  template <class Real>
  const Real* read_or(const std::optional<Operand>& operand, double otherwise, Room<Real>& room) {
    return operand ? read(*operand, room) : repeated(otherwise, room);
  }

  // It would be copied into a temporary, whose address is another's next.
  template <class Real>
  const Real* read_or(const Operand&, double, Room<Real>&) = delete;

  template <class Real>
  const Real* repeated(double value, Room<Real>& room) const;

  // From a table in that layout.
  template <class Real>
  const Real* read(const Layout& layout, const std::vector<Real>& table, Room<Real>& room) {
    const Strips* partners = partners_in(layout);
    if (partners == nullptr) return table.data() + own_.start();
    partners->gather(table.data(), room.data(), sizeof(Real));
    partners->repeat_period(room.data(), sizeof(Real));
    return room.data();
  }

  // The whole tensor.
  void* address_of(const Operand& operand) const { return inputs_.addresses[operand.index]; }

 private:
  struct Partner {
    const Layout* layout;
    Strips strips;
    std::int64_t strip = -1;
  };

  // What has been read of an operand that is the same for every strip.
  struct Kept {
    const Operand* operand = nullptr;
    Type type = Type::f32;
    std::size_t size = 0;
    StripBytes values;
  };

  template <class Real>
  const Real* read_afresh(const Operand& operand, Real* room);
  Kept& kept_for(const Operand& operand, Type type);
  Partner* partner_for(const Layout& layout);
  const void* stored_period(const Operand& operand, const Strips* partners, void* room);
  void prefetch_next_strip(const std::byte* tensor, std::size_t element_bytes) const;

  const Layout& walked_;
  const Inputs& inputs_;
  std::size_t thread_;
  Layout one_element_;
  Strips own_;
  std::int64_t strip_ = -1;
  std::list<Partner> partners_;
  std::list<Kept> kept_;
  std::vector<std::pair<const Layout*, Partner*>> known_;  // Null for a layout that equals the walked one.
};

// One element of the strip that a walk is at, and what each operand holds for it. Not for padding.
class Element {
 public:
  Element(Walk& walk, std::size_t place) : walk_(walk), place_(place) {}

  Number number(const Operand& operand) const;
  double value(const Operand& operand) const { return operand.constant ? *operand.constant : number(operand).value(); }
  double value_or(const std::optional<Operand>& operand, double otherwise) const {
    return operand ? value(*operand) : otherwise;
  }

  // Where it lies in a layout that is broadcast to the walked one, such as that of a table of rows.
  std::size_t offset_in(const Layout& layout) const { return walk_.offset_in(layout, place_); }

  Subnormals subnormals() const { return walk_.subnormals(); }
  Conventions conventions() const { return walk_.conventions(); }

 private:
  Walk& walk_;
  std::size_t place_;
};

// The reference starts no threads itself.
struct Team {
  using Work = std::function<void(std::size_t begin, std::size_t end, std::size_t thread)>;

  int threads = 1;
  // Has `work` cover `count` items of about `item_bytes` each, on no more than `most_threads`.
  void (*share)(std::size_t count, std::size_t item_bytes, int most_threads,
                const Work& work) = [](std::size_t count, std::size_t, int, const Work& work) { work(0, count, 0); };
};

// Keeps each thread's walks, since what they have worked out serves the next inputs too.
class Walker {
 public:
  using Visit = std::function<void(Walk&)>;

  Walker() = default;
  Walker(const Walker&) = delete;
  Walker& operator=(const Walker&) = delete;

  void start(const Inputs& inputs, const Team& team);

  const Inputs& inputs() const { return inputs_; }
  const Team& team() const { return team_; }
  int threads() const { return team_.threads; }

  // In no order.
  void for_each_strip(const Layout& layout, const Visit& visit) { for_each_strip(layout, threads(), visit); }
  void for_each_strip(const Layout& layout, int most_threads, const Visit& visit);

  Walk& walk(const Layout& layout, std::size_t thread);

  // At the same strip as another walker's, for the same thread.
  Walk& walk_beside(const Walk& other);

 private:
  Inputs inputs_;
  Team team_;
  std::vector<std::list<Walk>> by_thread_;
};

}  // namespace benchjit::reference
