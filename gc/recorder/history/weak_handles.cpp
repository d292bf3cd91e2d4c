#include "gc/recorder/history/weak_handles.hpp"

#include <new>

namespace gcdump {

WeakHandleId WeakHandles::hold(gcapi::Object* object) {
  if (spare_.empty()) {
    spare_.reserve(1);
    handles_.push_back(nullptr);
    handles_.back() = manager_.createGlobal(nullptr, gcapi::HandleType::WeakLong);
    if (handles_.back() == nullptr) {
      handles_.pop_back();
      throw std::bad_alloc();
    }
    spare_.push_back(static_cast<WeakHandleId>(handles_.size() - 1));
  }
  const WeakHandleId id = spare_.back();
  spare_.pop_back();
  manager_.store(handles_[raw(id)], object);
  return id;
}

void WeakHandles::keepOnly(const std::vector<WeakHandleId>& used) {
  std::vector<bool> isUsed(handles_.size());
  for (const WeakHandleId id : used) isUsed[raw(id)] = true;
  spare_.clear();
  for (std::size_t index = 0; index < handles_.size(); ++index) {
    if (!isUsed[index]) spare_.push_back(static_cast<WeakHandleId>(index));
  }
  sweepAt_ = 2 * used.size() + kFewestToSweep;
}

void WeakHandles::destroyAll() {
  for (const gcapi::Handle handle : handles_) manager_.destroy(handle, gcapi::HandleType::WeakLong);
  handles_ = std::vector<gcapi::Handle>();
  spare_ = std::vector<WeakHandleId>();
}

}  // namespace gcdump
