// How a type lists its members, once, for the JSON writer, the JSON reader and the wire:
//
//   static void members(auto member) { member("count", &Mismatches::count, Saved::always); }
//
// A member that isn't in the list reaches neither the supervisor nor the report.
#pragma once

#include <cstdint>

namespace benchjit::driver {

// An empty optional is never written. A reader leaves what is absent at its default, since each release may add
// members. A double is a measurement, which has seven digits and no sign, unless it is saved exactly.
enum class Saved : std::uint8_t { always, required, unless_default, exactly };

template <class T>
concept ListsMembers = requires {
  T::members(0);
};

}  // namespace benchjit::driver
