#include "gc/service/automatic_dumps.hpp"

#include <unistd.h>

#include <filesystem>

#include "gc/system/host.hpp"

namespace gcdump {

AutomaticDumps::AutomaticDumps(RecorderSettings settings, Source source)
    : settings_(std::move(settings)), source_(std::move(source)) {
  // The program may change its working folder later.
  std::error_code ignored;
  settings_.outputFolder = std::filesystem::current_path(ignored) / settings_.outputFolder;
}

void AutomaticDumps::start() {
  if (settings_.every.count() != 0) {
    startQuietThread("gcdump-timer", [this] {
      // Counted from the end of the last dump, so that slow ones leave the program time to run.
      for (std::this_thread::sleep_for(settings_.every); !isFinishing_;
           std::this_thread::sleep_for(settings_.every)) {
        dump("timer");
      }
    }).detach();
  }
  if (settings_.whenHeapBytes != 0) {
    startQuietThread("gcdump-size", [this] {
      constexpr std::chrono::milliseconds kLookEvery{100};
      while (!isFinishing_ && source_.heapBytes() < settings_.whenHeapBytes)
        std::this_thread::sleep_for(kLookEvery);
      if (!isFinishing_) dump("heap size");
    }).detach();
  }
}

void AutomaticDumps::finish() {
  isFinishing_ = true;
  if (settings_.atExit) startQuietThread("gcdump-exit", [this] { dump("exit"); }).join();
}

void AutomaticDumps::dump(const std::string& label) {
  try {
    std::error_code reportedBelow;
    std::filesystem::create_directories(settings_.outputFolder, reportedBelow);
    const std::string path =
        std::filesystem::path(settings_.outputFolder) / newDumpName(source_.program, getpid());
    AtomicFile file(path);
    source_.takeSnapshot({.label = label}, file.descriptor());

    const std::lock_guard lock(mutex_);
    file.commit();
    lastFailure_.clear();
    if (written_.empty() || written_.back() != path) written_.push_back(path);
    for (; written_.size() > settings_.keep; written_.pop_front()) unlink(written_.front().c_str());
  } catch (const std::exception& error) {
    // An exit cuts other dumps short, which is no failure.
    if (!isFinishing_ || label == "exit") report(causeOf(error));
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
