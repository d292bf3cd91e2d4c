#include "gc/snapshot/memory_guard.hpp"

#include <algorithm>

#include "dumpfmt/base/error.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMegabyte = 1'000'000;

std::string inMegabytes(std::uint64_t bytes) {
  return std::to_string(bytes / kMegabyte) + " MB";
}

}  // namespace

MemoryGuard::MemoryGuard(MemoryBudget budget, std::uint64_t residentBytes)
    : budget_(std::move(budget)), reserve_(std::clamp(residentBytes / 16, 32 * kMegabyte, 512 * kMegabyte)) {
  // Page tables, the copy of the runtime's types, and the least that an index of the heap takes.
  const std::uint64_t needed = reserve_ + 16 * kMegabyte + residentBytes / 32;
  const std::uint64_t room = budget_.room();
  if (room < needed) {
    throw Error("too little memory for a snapshot: " + inMegabytes(room) + " are free " + describeLimit() +
                ", and it needs at least " + inMegabytes(needed));
  }
  isTight_ = room < needed + 2 * residentBytes;
}

void MemoryGuard::check() const {
  if (budget_.room() >= reserve_) return;
  throw Error("too little memory for a snapshot: it was stopped when less than " + inMegabytes(reserve_) +
              " were free " + describeLimit());
}

std::string MemoryGuard::describeLimit() const {
  const std::uint64_t limit = budget_.containerLimit();
  return limit == 0 ? "on the machine" : "under the container's limit of " + inMegabytes(limit);
}

}  // namespace gcdump
