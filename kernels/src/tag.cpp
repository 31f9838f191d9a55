// Reads oneDNN's format tags.
#include <algorithm>
#include <array>
#include <bitset>
#include <charconv>
#include <stdexcept>
#include <string>

#include "benchjit/tensor.hpp"

namespace benchjit {
namespace {

// As in oneDNN, a tag may name twelve dimensions.
constexpr std::string_view plain_letters = "abcdefghijkl";

constexpr std::string_view tag_digits = "0123456789";

// The other spellings: each family's letters in logical order. A tag uses some of one family's.
constexpr std::array<std::string_view, 5> letter_families{"ncdhw", "goidhw", "tnc", "ldnc", "ldigo"};

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
char small_letter(char letter) { return is_capital(letter) ? static_cast<char>(letter - 'A' + 'a') : letter; }

class TagReader {
 public:
  TagReader(std::string_view tag, std::size_t rank)
      : tag_(tag), outer_(tag.substr(0, tag.find_first_of(tag_digits))), rank_(rank), letters_(choose_letters()) {}

  Layout read() {
    if (outer_.empty()) refuse("it must start with the dimensions, as abx, axb and aBx16b do");
    read_order();
    read_blocks();
    return std::move(layout_);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw std::invalid_argument("'" + std::string(tag_) + "' is no layout tag: " + cause);
  }

  // The letters of dimensions 0, 1, 2...
  std::string choose_letters() const {
    std::string used(outer_);
    std::ranges::transform(used, used.begin(), small_letter);
    if (used.find_first_of("no") != std::string::npos) {
      for (const std::string_view family : letter_families) {
        if (used.find_first_not_of(family) != std::string::npos) continue;
        std::string letters(family);
        std::erase_if(letters, [&](char letter) { return used.find(letter) == std::string::npos; });
        return letters;
      }
    }
    return std::string(plain_letters);
  }

  std::size_t dim_of(char letter) const {
    const std::size_t dim = letters_.find(small_letter(letter));
    if (dim == std::string::npos) {
      refuse("dimensions are a, b, c... with x for the rest, or those of a name such as nchw");
    }
    return dim;
  }

  void read_order() {
    std::bitset<plain_letters.size()> named;
    std::size_t rest_at = std::string::npos;
    for (const char letter : outer_) {
      if (letter == 'x') {
        if (rest_at != std::string::npos) refuse("x stands twice");
        rest_at = layout_.order.size();
        continue;
      }
      const std::size_t dim = dim_of(letter);
      if (named[dim]) refuse(std::string(1, small_letter(letter)) + " stands twice");
      named[dim] = true;
      capitals_[dim] = is_capital(letter);
      if (dim < rank_) layout_.order.push_back(dim);
    }
    for (std::size_t dim = 0; dim < rank_; ++dim) {
      if (named[dim]) continue;
      if (rest_at == std::string::npos) {
        throw std::invalid_argument("the tag " + std::string(tag_) + " leaves out dimension " + std::to_string(dim) +
                                    " of a tensor of rank " + std::to_string(rank_) +
                                    ": name each dimension, or write x for the rest, as in abx");
      }
      layout_.order.insert(layout_.order.begin() + static_cast<std::ptrdiff_t>(rest_at++), dim);
    }
  }

  void read_blocks() {
    std::bitset<plain_letters.size()> blocked;
    const char* const end = tag_.data() + tag_.size();
    std::size_t count = 0;
    for (const char* next = tag_.data() + outer_.size(); next != end;) {
      std::int32_t size = 0;
      const auto [letter, error] = std::from_chars(next, end, size);
      if (error != std::errc{} || size < 1 || letter == end || is_capital(*letter)) {
        refuse("a block is a size from 1 to 2^31-1 and a small letter, as in 16b");
      }
      if (++count > max_blocks) refuse("it has more than " + std::to_string(max_blocks) + " blocks");
      const std::size_t dim = dim_of(*letter);
      blocked[dim] = true;
      if (dim < rank_) layout_.blocks.push_back({dim, size});
      next = letter + 1;
    }
    if (blocked != capitals_) refuse("the capitals must be just the dimensions that have a block, as in aBx16b");
  }

  std::string_view tag_;
  std::string_view outer_;
  std::size_t rank_;
  std::string letters_;
  std::bitset<plain_letters.size()> capitals_;
  Layout layout_;
};

}  // namespace

Layout layout_from_tag(std::string_view tag, std::size_t rank) {
  if (rank < 1 || rank > max_rank) {
    throw std::invalid_argument("the rank is " + std::to_string(rank) + ", but must be 1 to " +
                                std::to_string(max_rank));
  }
  return TagReader(tag, rank).read();
}

}  // namespace benchjit
