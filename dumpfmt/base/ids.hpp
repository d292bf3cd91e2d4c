// Strong types for addresses and for dense indices into a snapshot's tables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

namespace gcdump {

/// An address in the process that was dumped.
enum class Address : std::uint64_t {};

constexpr Address operator+(Address base, std::uint64_t bytes) {
  return Address{static_cast<std::uint64_t>(base) + bytes};
}
constexpr Address operator-(Address base, std::uint64_t bytes) {
  return Address{static_cast<std::uint64_t>(base) - bytes};
}
constexpr std::uint64_t operator-(Address end, Address start) {
  return static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(start);
}

/// Lower-case hex digits without a prefix, the way SOS prints addresses.
std::string toHex(std::uint64_t value);
inline std::string toHex(Address address) {
  return toHex(static_cast<std::uint64_t>(address));
}

enum class ObjectId : std::uint32_t {};
enum class TypeId : std::uint32_t {};
enum class FieldId : std::uint32_t {};
enum class MethodId : std::uint32_t {};
enum class ModuleId : std::uint32_t {};
enum class RootId : std::uint32_t {};
enum class ThreadId : std::uint32_t {};

/// The number behind an id, an address or an enumerator. Plain integers pass through.
template <class T>
constexpr auto raw(T value) {
  if constexpr (std::is_enum_v<T>) {
    return static_cast<std::underlying_type_t<T>>(value);
  } else {
    return value;
  }
}

template <class Id>
constexpr Id makeId(std::size_t index) {
  return static_cast<Id>(index);
}

/// The id that names nothing.
template <class Id>
inline constexpr Id kNone = Id{std::numeric_limits<std::underlying_type_t<Id>>::max()};

template <class Id>
constexpr bool isSome(Id id) {
  return id != kNone<Id>;
}

/// The ids from `first` up to `last`, for range-based loops.
template <class Id>
struct IdRange {
  struct Iterator {
    std::size_t index;
    Id operator*() const { return makeId<Id>(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  std::size_t first = 0;
  std::size_t last = 0;

  Iterator begin() const { return {first}; }
  Iterator end() const { return {last}; }
  std::size_t size() const { return last - first; }
};

/// A vector that only its own kind of id can index.
template <class Id, class T>
class IdVector : public std::vector<T> {
 public:
  using std::vector<T>::vector;

  decltype(auto) operator[](Id id) { return std::vector<T>::operator[](raw(id)); }
  decltype(auto) operator[](Id id) const { return std::vector<T>::operator[](raw(id)); }
  IdRange<Id> ids() const { return {0, this->size()}; }
  bool contains(Id id) const { return raw(id) < this->size(); }

  Id add(T value) {
    this->push_back(std::move(value));
    return makeId<Id>(this->size() - 1);
  }
};

}  // namespace gcdump
