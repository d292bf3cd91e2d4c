// Address space that is set aside at once and backed by memory as it is used.
#pragma once

#include "gc/engines/common/object.hpp"

namespace gcdump::engines {

/// Starts out inaccessible, which keeps it out of core dumps and of the kernel's overcommit sums.
class Reservation {
 public:
  static constexpr std::size_t kAlignment = 2 * kMiB;

  /// Throws Error when the address space cannot be had.
  explicit Reservation(std::size_t size);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  std::byte* base() const { return base_; }
  std::size_t size() const { return size_; }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(base_);
  }

  /// Makes the pages under a range readable and writable. They hold zeros until written.
  [[nodiscard]] bool open(std::size_t offset, std::size_t size) const;
  /// Opens all of it or throws Error.
  void openAll() const;
  void preferHugePages(std::size_t offset, std::size_t size) const;

 private:
  void* mapping_ = nullptr;
  std::byte* base_ = nullptr;
  std::size_t size_ = 0;
};

/// Backs whole pages in one go, which is quicker than a fault for each. Where it cannot, nothing happens.
void populatePages(std::byte* first, std::size_t size);
/// Gives whole pages back to the system. They read as zeros afterwards.
void discardPages(std::byte* first, std::size_t size);

}  // namespace gcdump::engines
