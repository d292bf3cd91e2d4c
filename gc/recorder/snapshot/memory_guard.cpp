#include "gc/recorder/snapshot/memory_guard.hpp"

#include <algorithm>
#include <cstdlib>

#include "dumpfmt/capture/object_index.hpp"
#include "dumpfmt/protocol/protocol.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMegabyte = 1'000'000;
/// For the names of types, a slice of the heap, and the compressor.
constexpr std::uint64_t kChildsBasicNeed = 5 * kMegabyte;

std::string inMegabytes(std::uint64_t bytes) {
  return std::to_string(bytes / kMegabyte) + " MB";
}

std::string describeRoom(const Allowance& allowance) {
  const std::string free = inMegabytes(allowance.room) + " are free ";
  if (allowance.kind == Allowance::Kind::Machine) return free + "on the machine";
  const bool isContainer = allowance.kind == Allowance::Kind::Container;
  return free + "under the " + (isContainer ? "container's" : "machine's commit") + " limit of " +
         inMegabytes(allowance.limit);
}

void requireRoom(const Allowance& allowance, std::uint64_t needed) {
  if (allowance.room >= needed) return;
  throw Error("too little memory for a snapshot: " + describeRoom(allowance) + ", and it needs at least " +
              inMegabytes(needed + kMegabyte - 1));
}

[[noreturn]] void askForPause(const Allowance& allowance) {
  throw NeedsPause("too little memory for a snapshot while the program runs: " + describeRoom(allowance) +
                   ". One that keeps the program paused throughout needs far less; --pause allows that");
}

/// The kernel kills whoever has the most resident memory, after adding a share of the limit for the bias. A
/// child with the highest bias may have next to nothing left.
bool wouldChildBeKilledFirst(const Footprint& host, const Allowance& allowance) {
  constexpr int kHighestBias = 1000;
  return allowance.limit / kHighestBias * (kHighestBias - host.victimBias) > host.resident;
}

}  // namespace

Footprint Footprint::ofThisProcess() {
  const std::string status = readKernelFile("/proc/self/status");
  const auto bytes = [&](const char* key) { return kilobytesAfter(status, key); };
  return {.resident = bytes("VmRSS:"),
          .copyable = bytes("VmRSS:") - bytes("RssFile:") + bytes("VmSwap:"),
          .pageTables = bytes("VmPTE:"),
          .mapped = bytes("VmData:") + bytes("VmStk:"),
          .hugePages = bytes("HugetlbPages:"),
          .victimBias =
              static_cast<int>(std::strtol(readKernelFile("/proc/self/oom_score_adj").c_str(), nullptr, 10))};
}

MemoryGuard::MemoryGuard(MemoryBudget budget, const Footprint& footprint, bool mayPause)
    : budget_(std::move(budget)) {
  const std::uint64_t need = kChildsBasicNeed + footprint.pageTables + footprint.history / 2 +
                             footprint.heap / ObjectIndex::kHeapBytesPerByte;
  // Between two checks only a paused program's native threads can take memory.
  const std::uint64_t pausedReserve = 2 * kMegabyte + footprint.resident / 512;
  const std::uint64_t runningReserve = std::clamp(footprint.resident / 16, 32 * kMegabyte, 512 * kMegabyte);

  Allowance tightest{.room = UINT64_MAX};
  for (Allowance allowance : budget_.allowances()) {
    const std::uint64_t forFork = allowance.kind == Allowance::Kind::Commit ? footprint.mapped : 0;
    requireRoom(allowance, forFork + need + pausedReserve);
    allowance.room -= forFork + need;
    if (allowance.room < tightest.room) tightest = allowance;
  }
  // Where the group dies as a whole, a child that draws the kernel's eye would only bring that about sooner.
  isChildExpendable_ = budget_.killsOneProcess();
  const bool canCopyHugePages = footprint.hugePages <= budget_.hugePageRoom();
  if (canCopyHugePages && tightest.room >= runningReserve + footprint.copyable) {
    method_ = Method::Roomy;
  } else if (mayPause) {
    method_ = Method::Paused;
  } else if (canCopyHugePages && tightest.room >= runningReserve && isChildExpendable_ &&
             wouldChildBeKilledFirst(footprint, tightest)) {
    method_ = Method::Watched;
  } else {
    askForPause(canCopyHugePages ? budget_.tightest() : Allowance{.room = budget_.hugePageRoom()});
  }
  reserve_ = method_ == Method::Paused ? pausedReserve : runningReserve;
  spare_ = (tightest.room - reserve_ - (method_ == Method::Roomy ? footprint.copyable : 0)) / 2;
  leavesRoomForOthers_ = method_ == Method::Roomy && spare_ >= 2 * (need + footprint.copyable);
}

void MemoryGuard::check() const {
  const Allowance allowance = budget_.tightest();
  if (allowance.room >= reserve_) return;
  if (method_ != Method::Paused) askForPause(allowance);
  throw Error("too little memory for a snapshot: it was stopped, as only " + describeRoom(allowance));
}

}  // namespace gcdump
