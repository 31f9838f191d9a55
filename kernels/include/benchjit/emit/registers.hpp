// Registers as values: a pool hands them out, and takes each back when its last handle dies.
#pragma once

#include <xbyak/xbyak.h>

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <utility>
#include <variant>

#include "benchjit/data_type.hpp"
#include "benchjit/isa.hpp"

namespace benchjit::emit {

class Generator;

// The xmm, ymm or zmm of 16, 32 or 64 bytes.
inline Xbyak::Xmm vector_register(int index, int bytes) {
  using Xbyak::Operand;
  return {bytes == 64 ? Operand::ZMM : bytes == 32 ? Operand::YMM : Operand::XMM, index};
}

// Whether it is one of the ISA's vector, opmask or 64-bit general registers.
bool has_register(Isa isa, const Xbyak::Reg& reg);

struct OutOfRegisters : std::logic_error {
  using std::logic_error::logic_error;
};

// The registers of one kind, by number.
class RegisterPool {
 public:
  // A counted claim on one register.
  class Claim {
   public:
    Claim(RegisterPool& pool, int index) : pool_(&pool), index_(index) {
      ++pool.users_.at(static_cast<std::size_t>(index));
      pool.live_ |= 1U << index;
    }
    Claim(const Claim& other) : pool_(other.pool_), index_(other.index_) { ++users(); }
    Claim(Claim&& other) noexcept : pool_(std::exchange(other.pool_, nullptr)), index_(other.index_) {}
    Claim& operator=(Claim other) noexcept {
      std::swap(pool_, other.pool_);
      std::swap(index_, other.index_);
      return *this;
    }
    ~Claim() {
      if (pool_ != nullptr && --users() == 0) pool_->live_ &= ~(1U << index_);
    }

    int index() const { return index_; }
    bool is_sole() const { return users() == 1; }

   private:
    int& users() const { return pool_->users_[static_cast<std::size_t>(index_)]; }

    RegisterPool* pool_;
    int index_;
  };

  // `members` has a bit for each register that the pool may hand out.
  RegisterPool(const char* kind, std::uint32_t members) : kind_(kind), members_(members) {}
  RegisterPool(const RegisterPool&) = delete;
  RegisterPool& operator=(const RegisterPool&) = delete;

  // The lowest free register. Throws OutOfRegisters if there is none.
  Claim take();
  // The lowest free register or, if there is none, a share in register `index`.
  Claim take_or_share(int index);
  // A bit for each register that is claimed.
  std::uint32_t live() const { return live_; }
  int free_count() const { return std::popcount(free()); }
  // The most that were ever taken at once.
  int peak() const { return std::popcount(ever_taken_); }
  void forget_peak() { ever_taken_ = 0; }

 private:
  std::uint32_t free() const { return members_ & ~live_; }
  Claim claim(int index);

  const char* kind_;
  std::uint32_t members_;
  std::uint32_t live_ = 0;
  std::uint32_t ever_taken_ = 0;
  std::array<int, 32> users_{};
};

class Gpr : public Xbyak::Reg64 {
 public:
  explicit Gpr(RegisterPool::Claim claim) : Xbyak::Reg64(claim.index()), claim_(std::move(claim)) {}

 private:
  RegisterPool::Claim claim_;
};

class Opmask : public Xbyak::Opmask {
 public:
  explicit Opmask(RegisterPool::Claim claim) : Xbyak::Opmask(claim.index()), claim_(std::move(claim)) {}

 private:
  RegisterPool::Claim claim_;
};

// A lane type and a register width of 16, 32 or 64 bytes.
struct VecShape {
  DataType type;
  int bytes;

  int lanes() const { return bytes >> std::countr_zero(static_cast<unsigned>(bytes_of(type))); }
};

// A vector register with typed lanes. Copies name the same register.
class Vec : public Xbyak::Xmm {
 public:
  Vec(Generator& generator, RegisterPool::Claim claim, VecShape shape)
      : Xbyak::Xmm(vector_register(claim.index(), shape.bytes)),
        generator_(&generator),
        claim_(std::move(claim)),
        shape_(shape) {}

  Generator& generator() const { return *generator_; }
  VecShape shape() const { return shape_; }
  DataType type() const { return shape_.type; }
  int bytes() const { return shape_.bytes; }
  int lanes() const { return shape_.lanes(); }

  // No other handle names this register, so a verb may overwrite it.
  bool is_temporary() const { return claim_.is_sole(); }

  // Other views of the same register; they emit nothing.
  Vec as(VecShape shape) const& { return {*generator_, claim_, shape}; }
  Vec as(VecShape shape) && { return {*generator_, std::move(claim_), shape}; }
  Vec as(DataType type) const& { return as({type, bytes()}); }
  Vec as(DataType type) && { return std::move(*this).as({type, bytes()}); }
  Vec resized(int bytes) const { return as({type(), bytes}); }

 private:
  Generator* generator_;
  RegisterPool::Claim claim_;
  VecShape shape_;
};

enum class Alignment : std::uint8_t { unknown, vector };

// A verb's last operand: a register, or a whole vector in memory.
class Source {
 public:
  Source(Vec vec) : place_(std::move(vec)) {}
  Source(const Xbyak::Address& address, Alignment alignment = Alignment::unknown)
      : place_(address), alignment_(alignment) {}

  // Null for memory.
  const Vec* vec() const { return std::get_if<Vec>(&place_); }
  bool is(const Vec& other) const { return vec() != nullptr && vec()->getIdx() == other.getIdx(); }
  bool may_be_misaligned() const { return alignment_ == Alignment::unknown && vec() == nullptr; }

  const Xbyak::Operand& operand() const {
    if (vec() != nullptr) return *vec();
    return std::get<Xbyak::Address>(place_);
  }

 private:
  std::variant<Vec, Xbyak::Address> place_;
  Alignment alignment_ = Alignment::unknown;
};

}  // namespace benchjit::emit
