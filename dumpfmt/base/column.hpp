// Flat arrays with an entry per object or reference.
#pragma once

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include "dumpfmt/base/cursor.hpp"
#include "dumpfmt/base/ids.hpp"

namespace gcdump {

/// Zeroed memory that grows without copying and uses huge pages when it is large, or a read-only view of
/// memory that something else owns.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Bytes view, std::shared_ptr<const void> owner);
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer();

  std::byte* data() const { return data_; }
  std::size_t capacity() const { return capacity_; }
  /// Not for views.
  void growTo(std::size_t capacity);

 private:
  void swap(Buffer& other) noexcept;

  std::byte* data_ = nullptr;
  std::size_t capacity_ = 0;
  std::shared_ptr<const void> owner_;
};

/// A vector of plain values that can also be a view of a mapped file. A view must not be changed.
/// Reserved space costs no memory until it is written.
template <class T, class Index = std::size_t>
class Column {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  Column() = default;
  /// All zero.
  explicit Column(std::size_t size) : size_(size) { reserve(size); }
  Column(std::size_t size, T value) : Column(size) { std::fill(begin(), end(), value); }
  Column(Buffer buffer, std::size_t size) : buffer_(std::move(buffer)), size_(size) {}
  Column(Column&& other) noexcept : buffer_(std::move(other.buffer_)), size_(std::exchange(other.size_, 0)) {}
  Column& operator=(Column&& other) noexcept {
    buffer_ = std::move(other.buffer_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~Column() = default;

  T& operator[](Index index) {
    assert(static_cast<std::size_t>(raw(index)) < size_);
    return data()[raw(index)];
  }
  const T& operator[](Index index) const {
    assert(static_cast<std::size_t>(raw(index)) < size_);
    return data()[raw(index)];
  }

  T* data() { return reinterpret_cast<T*>(buffer_.data()); }
  const T* data() const { return reinterpret_cast<const T*>(buffer_.data()); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& back() { return data()[size_ - 1]; }
  const T& back() const { return data()[size_ - 1]; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::span<const T> span() const { return {data(), size_}; }

  void reserve(std::size_t size) {
    if (size * sizeof(T) > buffer_.capacity()) buffer_.growTo(size * sizeof(T));
  }
  /// Entries that were never written are zero.
  void resize(std::size_t size) {
    if (size * sizeof(T) > buffer_.capacity()) reserve(std::max(size, size_ * 2));
    size_ = size;
  }
  void add(T value) {
    resize(size_ + 1);
    back() = value;
  }
  void append(std::span<const T> values) {
    resize(size_ + values.size());
    std::copy(values.begin(), values.end(), end() - values.size());
  }
  void removeLast() { --size_; }

 private:
  Buffer buffer_;
  std::size_t size_ = 0;
};

/// A value for some objects only, sorted by object.
template <class T>
struct SparseColumn {
  Column<ObjectId> objects;
  Column<T> values;

  /// Objects must come in ascending order.
  void add(ObjectId object, T value) {
    objects.add(object);
    values.add(value);
  }
  const T* find(ObjectId object) const {
    const auto* found = std::lower_bound(objects.begin(), objects.end(), object);
    return found != objects.end() && *found == object ? &values[found - objects.begin()] : nullptr;
  }
  std::size_t size() const { return objects.size(); }
  /// Calls `visit(ObjectId, T)` in ascending order.
  void forEach(const auto& visit) const {
    for (std::size_t index = 0; index < size(); ++index) visit(objects[index], values[index]);
  }
};

/// One bit per id.
template <class Id>
class BitSet {
 public:
  BitSet() = default;
  explicit BitSet(std::size_t size) : words((size + 63) / 64) {}
  BitSet(std::size_t size, std::span<const Id> members) : BitSet(size) {
    for (const Id member : members) insert(member);
  }

  bool contains(Id id) const { return (words[raw(id) / 64] >> (raw(id) % 64) & 1) != 0; }
  /// Returns whether the id is new.
  bool insert(Id id) {
    const bool isNew = !contains(id);
    words[raw(id) / 64] |= std::uint64_t{1} << (raw(id) % 64);
    return isNew;
  }
  void erase(Id id) { words[raw(id) / 64] &= ~(std::uint64_t{1} << (raw(id) % 64)); }
  /// In ascending order.
  void forEach(const auto& visit) const {
    for (std::size_t index = 0; index < words.size(); ++index) {
      for (std::uint64_t rest = words[index]; rest != 0; rest &= rest - 1) {
        visit(makeId<Id>(index * 64 + std::countr_zero(rest)));
      }
    }
  }

  Column<std::uint64_t> words;
};

}  // namespace gcdump
