#pragma once

#include <new>
#include <utility>
#include <vector>

namespace gcdump {

/// A list for a visitor to fill while the runtime's frames are on the stack, which no exception may cross.
template <class T>
class Gathered {
 public:
  void add(const T& item) noexcept {
    try {
      items_.push_back(item);
    } catch (const std::bad_alloc&) {
      isShort_ = true;
    }
  }

  /// Throws what `add` could not.
  std::vector<T> take() {
    if (isShort_) throw std::bad_alloc();
    return std::move(items_);
  }

 private:
  std::vector<T> items_;
  bool isShort_ = false;
};

}  // namespace gcdump
