#include "benchjit/emit/constants.hpp"

#include <algorithm>
#include <cstring>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {
namespace {

// Most images differ in their first bytes already, and looking at those saves a call of memcmp.
bool are_same(const VecImage& a, const VecImage& b) { return std::memcmp(a.data(), b.data(), 8) == 0 && a == b; }

}  // namespace

Xbyak::Address Constants::address_of(std::size_t place) const {
  return generator_.ptr[generator_.rip + generator_.start() + -static_cast<int>((place + 1) * sizeof(VecImage))];
}

Xbyak::Address Constants::address(const VecImage& image) {
  for (const std::size_t place : singles_) {
    if (are_same(images_[place], image)) return address_of(place);
  }
  singles_.push_back(images_.size());
  return table({&image, 1});
}

Xbyak::Address Constants::table(std::span<const VecImage> images) {
  images_.insert(images_.end(), images.rbegin(), images.rend());
  return address_of(images_.size() - 1);
}

Source Constants::frequent(VecShape shape, const VecImage& image) {
  for (const auto& [known, vec] : hoisted_) {
    if (are_same(known, image)) return vec.as(shape);
  }
  if (spare_.empty()) return {address(image), Alignment::vector};
  hoisted_.emplace_back(image, std::move(spare_.back()));
  spare_.pop_back();
  return hoisted_.back().second.as(shape);
}

std::optional<Opmask> Constants::frequent(std::uint64_t bits) {
  if (const auto known = hoisted_masks_.find(bits); known != hoisted_masks_.end()) return known->second;
  if (spare_masks_.empty()) return std::nullopt;
  const Opmask& mask = hoisted_masks_.emplace(bits, std::move(spare_masks_.back())).first->second;
  spare_masks_.pop_back();
  return mask;
}

// Which constants the body wants is known only afterwards, so their loads stand behind it, reached by a jump.
void Constants::hoisting(int registers, const std::function<void()>& body) {
  Generator& g = generator_;
  for (int count = 0; count < registers; ++count) spare_.push_back(g.vec(g.widest(DataType::f32)));
  for (int count = g.opmask_pool().free_count() / 2; count > 0; --count) spare_masks_.push_back(g.opmask());
  Xbyak::Label loads;
  Xbyak::Label top;
  Xbyak::Label done;
  g.jmp(loads);
  g.L(top);
  body();
  g.jmp(done);
  g.L(loads);
  for (const auto& [image, vec] : hoisted_) g.move(vec, address(image));
  for (const auto& [bits, mask] : hoisted_masks_) g.kmovq(mask, address(repeated(bits)));
  g.jmp(top);
  g.L(done);
  spare_.clear();
  hoisted_.clear();
  spare_masks_.clear();
  hoisted_masks_.clear();
}

void Constants::without_hoisting(const std::function<void()>& body) {
  std::vector<Vec> spare = std::exchange(spare_, {});
  body();
  spare_ = std::move(spare);
}

std::vector<std::uint8_t> Constants::bytes() const {
  std::vector<std::uint8_t> bytes;
  bytes.reserve(images_.size() * sizeof(VecImage));
  std::for_each(images_.rbegin(), images_.rend(),
                [&](const VecImage& image) { bytes.insert(bytes.end(), image.begin(), image.end()); });
  return bytes;
}

}  // namespace benchjit::emit
