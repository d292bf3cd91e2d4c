#include "gc/engines/common/reservation.hpp"

#include <sys/mman.h>

#include <cstring>

#include "dumpfmt/base/error.hpp"

namespace gcdump::engines {

Reservation::Reservation(std::size_t size) : size_(alignUp(size, kPageSize)) {
  mapping_ = mmap(nullptr, size_ + kAlignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping_ == MAP_FAILED) {
    throwSystemError("cannot reserve " + std::to_string(size_ / kMiB) + " MB of address space");
  }
  base_ = reinterpret_cast<std::byte*>(alignUp(addressOf(mapping_), kAlignment));
}

Reservation::~Reservation() {
  munmap(mapping_, size_ + kAlignment);
}

bool Reservation::open(std::size_t offset, std::size_t size) const {
  if (offset + size > size_) return false;
  const std::size_t first = alignDown(offset, kPageSize);
  return mprotect(base_ + first, alignUp(offset + size, kPageSize) - first, PROT_READ | PROT_WRITE) == 0;
}

void Reservation::openAll() const {
  if (!open(0, size_)) throwSystemError("cannot map the collector's tables");
}

void Reservation::preferHugePages(std::size_t offset, std::size_t size) const {
  madvise(base_ + offset, size, MADV_HUGEPAGE);
}

void populatePages(std::byte* first, std::size_t size) {
  constexpr int kPopulateWrite = 23;  // Since Linux 5.14, and missing from older headers.
  madvise(first, size, kPopulateWrite);
}

void discardPages(std::byte* first, std::size_t size) {
  // The kernel refuses for locked memory, and callers count on the zeros.
  if (madvise(first, size, MADV_DONTNEED) != 0) std::memset(first, 0, size);
}

}  // namespace gcdump::engines
