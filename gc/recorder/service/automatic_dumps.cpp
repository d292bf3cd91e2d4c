#include "gc/recorder/service/automatic_dumps.hpp"

#include <unistd.h>

#include <filesystem>

#include "gc/recorder/service/memory_watch.hpp"

namespace gcdump {
namespace {

constexpr const char* kExitLabel = "exit";

}  // namespace

AutomaticDumps::AutomaticDumps(RecorderSettings settings, Source source)
    : settings_(std::move(settings)),
      source_(std::move(source)),
      isFolderChosen_(!settings_.outputFolder.empty()) {
  // The program may change its working folder later.
  std::error_code ignored;
  settings_.outputFolder = std::filesystem::current_path(ignored) / settings_.outputFolder;
}

void AutomaticDumps::start() {
  if (settings_.every.count() != 0) {
    startQuietThread("gcdump-timer", [this] {
      // Counted from the end of the last dump, so that slow ones leave the program time to run.
      while (sleep(settings_.every)) dump({.label = "timer", .mayPause = settings_.mayPause});
    }).detach();
  }
  if (settings_.whenHeapBytes != 0) {
    startQuietThread("gcdump-size", [this] {
      constexpr std::chrono::milliseconds kLookEvery{100};
      while (!isFinishing() && source_.heapBytes() < settings_.whenHeapBytes) sleep(kLookEvery);
      if (!isFinishing()) dump({.label = "heap size", .mayPause = settings_.mayPause});
    }).detach();
  }
  if (settings_.whenMemoryPercent != 0)
    startQuietThread("gcdump-share", [this] { awaitMemoryShare(); }).detach();
}

void AutomaticDumps::awaitMemoryShare() {
  const MemoryBudget budget;
  // Until the collector has started, the heap's limit is not known.
  while (!isFinishing() && source_.heapBytes() == 0) sleep(timeToReach(0));
  const auto heap = [this] {
    const std::uint64_t limit = source_.collectorSettings().heapHardLimit;
    return Allowance{.limit = limit, .room = limit == 0 ? 0 : limit - std::min(limit, source_.heapBytes())};
  };
  while (!isFinishing()) {
    const Allowance watched = watchedAllowance(budget.allowances(), heap);
    const std::uint64_t roomAtMark = watched.limit / 100 * (100 - settings_.whenMemoryPercent);
    if (watched.room <= roomAtMark) {
      return dump({.label = "memory share", .mayPause = true}, {MemoryEnd::NearLimit, watched.limit});
    }
    sleep(timeToReach(watched.room - roomAtMark));
  }
}

void AutomaticDumps::allocationFailed(std::size_t size) {
  const std::lock_guard lock(outOfMemoryMutex_);
  if (!settings_.atOutOfMemory || std::exchange(hasRunOutOfMemory_, true) || isFinishing()) return;
  startQuietThread("gcdump-oom", [&] {
    dump({.label = "out of memory", .mayPause = true}, occasionOfFailure(size));
  }).join();
}

MemoryOccasion AutomaticDumps::occasionOfFailure(std::size_t size) const {
  const gcapi::CollectorSettings collector = source_.collectorSettings();
  MemoryOccasion occasion{collector.heapHardLimit != 0 ? MemoryEnd::HeapLimit : MemoryEnd::Machine,
                          collector.heapHardLimit};
  const std::uint64_t container = MemoryBudget().containerLimit();
  if (container != 0 && collector.heapHardLimit != 0 && !collector.isHardLimitConfigured)
    occasion = {MemoryEnd::ContainerLimit, container};
  // One such request may be the whole story, and is not in the heap.
  if (size > source_.heapBytes() / 4)
    occasion.warning =
        "The allocation that failed was for " + std::to_string(size / 1'000'000) + " MB at once.";
  return occasion;
}

std::string AutomaticDumps::folder() const {
  // A container's working folder is often read-only.
  const bool isUsable = isFolderChosen_ || access(settings_.outputFolder.c_str(), W_OK) == 0;
  return isUsable ? settings_.outputFolder : socketFolderOf(ownVariable);
}

void AutomaticDumps::finish() {
  {
    // The exit would take the dump that another thread has begun along.
    const std::lock_guard lock(outOfMemoryMutex_);
    stop();
  }
  if (settings_.atExit)
    startQuietThread("gcdump-exit", [this] { dump({.label = kExitLabel, .mayPause = true}); }).join();
}

void AutomaticDumps::dump(const SnapshotRequest& request, const MemoryOccasion& occasion) {
  try {
    std::error_code reportedOnWriting;
    std::filesystem::create_directories(settings_.outputFolder, reportedOnWriting);
    const std::string path = std::filesystem::path(folder()) / newDumpName(source_.program, getpid());
    AtomicFile file(path);
    source_.takeSnapshot(request, file.descriptor(), occasion);

    const std::lock_guard lock(mutex_);
    file.commit();
    lastFailure_.clear();
    if (occasion.end != MemoryEnd::None) {
      const char* event = occasion.end == MemoryEnd::NearLimit ? "memory is running short" : "memory ran out";
      return warnHost(std::string(event) + ". To see who holds it: gcdump leaks " + path);
    }
    if (written_.empty() || written_.back() != path) written_.push_back(path);
    for (; written_.size() > settings_.keep; written_.pop_front()) unlink(written_.front().c_str());
  } catch (const std::exception& error) {
    // An exit cuts other dumps short, which is no failure.
    if (!isFinishing() || request.label == kExitLabel) report(causeOf(error));
  }
}

void AutomaticDumps::report(const std::string& failure) {
  std::unique_lock lock(mutex_);
  const bool isNews = std::exchange(lastFailure_, failure).empty();
  lock.unlock();
  if (isNews) warnHost("no dump was taken: " + failure);
}

std::string AutomaticDumps::lastFailure() const {
  const std::lock_guard lock(mutex_);
  return lastFailure_;
}

}  // namespace gcdump
