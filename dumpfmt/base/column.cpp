#include "dumpfmt/base/column.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace gcdump {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

bool isMapping(std::size_t capacity) {
  return capacity >= kHugePage;
}

}  // namespace

Buffer::Buffer(Bytes view, std::shared_ptr<const void> owner)
    : data_(const_cast<std::byte*>(view.data())), capacity_(view.size()), owner_(std::move(owner)) {}

Buffer::~Buffer() {
  if (owner_) return;
  if (isMapping(capacity_)) {
    munmap(data_, capacity_);
  } else {
    std::free(data_);
  }
}

void Buffer::growTo(std::size_t capacity) {
  assert(!owner_ && capacity > capacity_);
  Buffer grown;
  if (isMapping(capacity)) {
    capacity = (capacity + kHugePage - 1) / kHugePage * kHugePage;
    void* mapping = isMapping(capacity_) ? mremap(data_, capacity_, capacity, MREMAP_MAYMOVE)
                                         : mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    // Graph algorithms jump around these arrays; with small pages most of their time goes to TLB misses.
    madvise(mapping, capacity, MADV_HUGEPAGE);
    if (isMapping(capacity_)) {
      data_ = nullptr;
      capacity_ = 0;
    }
    grown.data_ = static_cast<std::byte*>(mapping);
  } else {
    grown.data_ = static_cast<std::byte*>(std::calloc(capacity, 1));
    if (grown.data_ == nullptr) throw std::bad_alloc();
  }
  grown.capacity_ = capacity;
  std::copy_n(data_, capacity_, grown.data_);
  swap(grown);
}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(capacity_, other.capacity_);
  std::swap(owner_, other.owner_);
}

}  // namespace gcdump
