#include "gc/recorder/service/hook_dumps.hpp"

#include "dumpfmt/base/file.hpp"
#include "gc/system/host.hpp"

namespace gcdump {

void HookDumps::take(const std::string& path, const SnapshotRequest& request, bool isInterim) {
  const auto isCaptured = std::make_shared<bool>(false);
  std::unique_lock lock(mutex_);
  startQuietThread("gcdump-hook", [=, this] {
    const auto announce = [this](const auto& change) {
      const std::lock_guard guard(mutex_);
      change();
      hasChanged_.notify_all();
    };
    const std::shared_ptr<void> turn(nullptr, [&](void*) { announce([&] { --underWay_; }); });
    try {
      const Interim interim{[&] { announce([&] { *isCaptured = true; }); }};
      write(path, request, isInterim ? &interim : nullptr);
    } catch (const std::exception& error) {
      announce([&] { failure_ = causeOf(error); });
    }
  }).detach();
  ++underWay_;
  hasChanged_.wait(lock, [&] { return underWay_ == 0 || *isCaptured; });
  if (!failure_.empty()) throw Error(failure_);
}

void HookDumps::write(const std::string& path, const SnapshotRequest& request, const Interim* interim) {
  AtomicFile file(path);
  try {
    snapshotter_.take(request, file.descriptor(), nullptr, {}, interim);
  } catch (const Error&) {
    // A snapshot can fail for a passing reason, such as a shortage of memory, and would fail a build.
    file.clear();
    snapshotter_.take(request, file.descriptor(), nullptr, {}, interim);
  }
  file.commit();
}

}  // namespace gcdump
