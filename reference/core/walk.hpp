// Reads tensors of any type and layout as plain arrays, on several threads. It goes a strip at a time, and strips.hpp
// explains strips and partners.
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
  std::size_t index;  // Its place in `Inputs::addresses`.
  Type type;
  Layout layout;
  std::optional<double> constant{};  // If set, every element has this value and no tensor is read.
};

// A number for each element of a strip. The extra ones keep neighbouring arrays from sharing their cache sets.
template <class Real>
struct alignas(64) Room : std::array<Real, Strips::max_size + 48> {};

// Ways in which other libraries compute. Only the definition follows them, and screens ignore them.
struct Conventions {
  bool rounded_mean = false;  // A mean may be rounded to f32, which widens the allowed range.
  bool onnx = false;          // Results are rounded as ONNX specifies, which changes the right values.
};

struct Inputs {
  void* const* addresses = nullptr;
  Subnormals subnormals = Subnormals::kept;
  Conventions conventions{};
};

// One thread's position in the tensor that is being walked. Every operand is broadcast to that tensor's layout, and
// read in its order. The values read for padding are unspecified. A walk remembers layouts and operands by their
// addresses, so they must outlive it.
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

  // Gives the number of strips, and the current one's start and padding.
  const Strips& strips() const { return own_; }

  // The same strip, with its partners in another layout. Null if that equals the walked one.
  const Strips* partners_in(const Layout& layout);

  // Where the strip's element `place` lies in another layout. It mustn't be padding.
  std::size_t offset_in(const Layout& layout, std::size_t place) {
    const Strips* partners = partners_in(layout);
    return partners != nullptr ? partners->partner_of(place) : own_.start() + place;
  }

  // The operand's elements for this strip, in its own type. The result points into the tensor itself if it can, and
  // otherwise into `room`.
  const void* stored(const Operand& operand, StripBytes& room);

  // The same, converted to float or double. An operand that is the same for every strip is read only once, until
  // `forget_values`.
  template <class Real>
  const Real* read(const Operand& operand, Room<Real>& room);

  void forget_values();

  template <class Real>
  const Real* read_or(const std::optional<Operand>& operand, double otherwise, Room<Real>& room) {
    return operand ? read(*operand, room) : repeated(otherwise, room);
  }

  // This would make a temporary copy of the operand, and the walk would remember that copy's address.
  template <class Real>
  const Real* read_or(const Operand&, double, Room<Real>&) = delete;

  template <class Real>
  const Real* repeated(double value, Room<Real>& room) const;

  // Reads a table of the reference's own, such as the mean of each row, which has that layout.
  template <class Real>
  const Real* read(const Layout& layout, const std::vector<Real>& table, Room<Real>& room) {
    const Strips* partners = partners_in(layout);
    if (partners == nullptr) return table.data() + own_.start();
    partners->gather(table.data(), room.data(), sizeof(Real));
    partners->repeat_period(room.data(), sizeof(Real));
    return room.data();
  }

  // The address of the whole tensor.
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

// One element of the current strip, with what each operand holds for it. It mustn't be padding.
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

// The reference starts no threads itself. Its caller lends it some through this.
struct Team {
  using Work = std::function<void(std::size_t begin, std::size_t end, std::size_t thread)>;

  int threads = 1;
  // Has `work` cover `count` items of about `item_bytes` each, on no more than `most_threads`.
  void (*share)(std::size_t count, std::size_t item_bytes, int most_threads,
                const Work& work) = [](std::size_t count, std::size_t, int, const Work& work) { work(0, count, 0); };
};

// Keeps each thread's walks, since what they have worked out about the layouts serves the next inputs too.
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

  // Visits the strips in any order, on several threads.
  void for_each_strip(const Layout& layout, const Visit& visit) { for_each_strip(layout, threads(), visit); }
  void for_each_strip(const Layout& layout, int most_threads, const Visit& visit);

  Walk& walk(const Layout& layout, std::size_t thread);

  // This walker's walk for the same thread as `other`, moved to the same strip.
  Walk& walk_beside(const Walk& other);

 private:
  Inputs inputs_;
  Team team_;
  std::vector<std::list<Walk>> by_thread_;
};

}  // namespace benchjit::reference
