// Finished machine code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace benchjit {

// Every generated function takes one pointer, to its arguments, under the System V ABI.
using Entry = void (*)(const void* arguments);

// Owns pages that are executable and not writable. The function starts at the first instruction; the constants that
// it reads lie just before.
class Code {
 public:
  Code(std::span<const std::uint8_t> constants, std::span<const std::uint8_t> instructions);
  Code(Code&& other) noexcept;
  Code& operator=(Code&& other) noexcept;
  ~Code();

  Entry entry() const { return reinterpret_cast<Entry>(pages_.data() + constant_bytes_); }
  std::span<const std::uint8_t> instructions() const { return pages_.subspan(constant_bytes_); }

 private:
  std::span<std::uint8_t> pages_;
  std::size_t constant_bytes_;
};

// A hook through which a kernel calls its generated functions, so that a test driver can watch each call. `call` runs
// on every thread that the kernel uses, and must call `entry(arguments)`.
class Caller {
 public:
  virtual void call(Entry entry, const void* arguments) = 0;

 protected:
  ~Caller() = default;
};

}  // namespace benchjit
