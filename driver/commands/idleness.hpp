// Notices a run, or a plugin or function in it, that ran nothing at all.
#pragma once

#include <map>
#include <span>
#include <string>

#include "driver/model/result.hpp"

namespace benchjit::driver {

class Idleness {
 public:
  Idleness() = default;
  explicit Idleness(std::span<const Result> results);

  void add(const Result& result);

  // What ran nothing, or else empty.
  std::string complaint() const;

 private:
  struct Record {
    bool has_run = false;
    std::string first_reason;
  };

  std::map<std::string, Record> by_backend_;
};

}  // namespace benchjit::driver
