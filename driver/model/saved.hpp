// A type lists its members once, and the JSON writer, the JSON reader and the workers' messages all follow that list:
//
//   static void members(auto member) { member("count", &Mismatches::count, Saved::always); }
//
// A member that isn't in the list reaches neither the supervisor nor the report.
#pragma once

#include <cstdint>

namespace benchjit::driver {

// How a member is saved. An empty optional is never written. A reader leaves an absent member at its default, since
// each release may add members, unless it is `required`. A double is taken to be a measurement, which keeps seven
// digits and can't be negative, unless it is saved `exactly`.
enum class Saved : std::uint8_t { always, required, unless_default, exactly };

template <class T>
concept ListsMembers = requires {
  T::members(0);
};

}  // namespace benchjit::driver
