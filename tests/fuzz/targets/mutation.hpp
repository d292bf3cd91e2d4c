// Fuzzing without guidance, for any compiler: the same seeds give the same inputs on every run.
#pragma once

#include "tests/fuzz/targets/targets.hpp"

namespace gcdump {

struct MutationCounts {
  std::size_t read = 0;
  std::size_t refused = 0;
};

/// Runs `count` damaged copies of the seeds, which it takes in turn.
MutationCounts runMutations(const FuzzTarget& target, std::span<const std::string> seeds, std::size_t count);

}  // namespace gcdump
