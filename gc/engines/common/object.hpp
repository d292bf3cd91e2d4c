// Managed objects as a collector sees them: their size, a few flags, and where their references lie.
#pragma once

#include <algorithm>
#include <atomic>

#include "gc/interface/interface.hpp"

namespace gcdump::engines {

/// Points at an object's type pointer. The object's memory begins kHeaderSize earlier, and the next
/// object's Ref is this one plus its size.
using Ref = std::byte*;

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;
inline constexpr std::size_t kGiB = 1024 * kMiB;
inline constexpr std::size_t kWord = sizeof(void*);
inline constexpr std::size_t kHeaderSize = kWord;
inline constexpr std::size_t kPageSize = 4 * kKiB;
inline constexpr unsigned kOldest = gcapi::kMaxGeneration;
using gcapi::kMinObjectSize;

constexpr std::size_t alignDown(std::size_t value, std::size_t unit) {
  return value / unit * unit;
}
constexpr std::size_t alignUp(std::size_t value, std::size_t unit) {
  return alignDown(value + unit - 1, unit);
}
inline std::uintptr_t addressOf(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}
inline Ref toRef(gcapi::Object* object) {
  return reinterpret_cast<Ref>(object);
}
inline gcapi::Object* toObject(Ref ref) {
  return reinterpret_cast<gcapi::Object*>(ref);
}

/// For memory that another thread may write meanwhile.
template <class T>
T loadShared(const T& place) {
  return __atomic_load_n(&place, __ATOMIC_ACQUIRE);
}
template <class T>
void storeShared(T& place, std::type_identity_t<T> value) {
  __atomic_store_n(&place, value, __ATOMIC_RELEASE);
}

/// The start of a MethodTable. The map of its references lies below it in memory.
struct Type {
  static constexpr std::uint32_t kHasCriticalFinalizer = 0x2;
  static constexpr std::uint32_t kIsCollectible = 0x0020'0000;
  static constexpr std::uint32_t kHasReferences = 0x0100'0000;
  static constexpr std::uint32_t kHasElements = 0x8000'0000;

  std::uint32_t flags;  ///< With kHasElements, the lower half is an element's size.
  std::uint32_t baseSize;

  bool has(std::uint32_t anyOf) const { return (flags & anyOf) != 0; }
  std::size_t elementSize() const { return flags & 0xFFFF; }
};

inline const Type*& typeSlot(Ref object) {
  return *reinterpret_cast<const Type**>(object);
}
inline std::uint32_t& lengthOf(Ref object) {
  return *reinterpret_cast<std::uint32_t*>(object + kWord);
}

inline std::size_t sizeOf(Ref object, const Type& type) {
  if (!type.has(Type::kHasElements)) return type.baseSize;
  return alignUp(type.baseSize + type.elementSize() * lengthOf(object), kWord);
}
inline std::size_t sizeOf(Ref object) {
  return sizeOf(object, *typeSlot(object));
}

/// Sets or clears the header bit behind GC.SuppressFinalize, and returns what it was.
inline bool exchangeSuppressed(Ref object, bool isSuppressed) {
  constexpr std::uint32_t kBit = 0x4000'0000;
  std::atomic_ref header(*reinterpret_cast<std::uint32_t*>(object - sizeof(std::uint32_t)));
  return ((isSuppressed ? header.fetch_or(kBit) : header.fetch_and(~kBit)) & kBit) != 0;
}

/// Covers `[first, end)`, which is empty or at least kMinObjectSize long, with the runtime's free objects.
inline void fillGap(Ref first, Ref end, const Type* freeType) {
  while (first < end) {
    const auto left = static_cast<std::size_t>(end - first);
    const std::size_t size = left > 2 * kGiB ? kGiB : left;  // A length has 32 bits.
    reinterpret_cast<std::size_t*>(first)[-1] = 0;
    typeSlot(first) = freeType;
    reinterpret_cast<std::size_t*>(first)[1] = size - kMinObjectSize;
    first += size;
  }
}

namespace detail {

template <class Visit>
[[gnu::always_inline]] inline void visitSlots(std::byte* first, const std::byte* end, Visit& visit) {
  for (; first < end; first += kWord) visit(reinterpret_cast<Ref*>(first));
}

/// An array of structs: one pattern of references and skips, repeated for each element.
template <class Visit>
void visitStructElements(Ref object, const Type& type, std::byte* low, std::byte* high, Visit& visit) {
  struct Run {
    std::uint32_t references;
    std::uint32_t skippedBytes;
  };
  const auto* words = reinterpret_cast<const std::ptrdiff_t*>(&type);
  const auto* runs = reinterpret_cast<const Run*>(words - 3);
  std::byte* position = object + words[-2];
  if (position < low) position += alignDown(low - position, type.elementSize());
  while (position < high) {
    for (const Run* run = runs; run > runs + words[-1]; --run) {
      std::byte* end = position + run->references * kWord;
      visitSlots(std::max(position, low), std::min(end, high), visit);
      position = end + run->skippedBytes;
    }
  }
}

}  // namespace detail

/// Calls `visit(Ref* slot)` for each of the object's reference fields that lies in `[low, high)`.
template <class Visit>
[[gnu::always_inline]] inline void forEachSlotIn(Ref object, const Type& type, std::size_t size,
                                                 std::byte* low, std::byte* high, Visit&& visit) {
  if (!type.has(Type::kHasReferences)) return;
  const auto* words = reinterpret_cast<const std::ptrdiff_t*>(&type);
  const std::ptrdiff_t seriesCount = words[-1];
  if (seriesCount < 0) {
    detail::visitStructElements(object, type, low, std::min(high, object + size - kHeaderSize), visit);
    return;
  }
  // A series is an offset above a length, from which the object's size has been taken.
  for (const std::ptrdiff_t* series = words - 2; series > words - 2 - 2 * seriesCount; series -= 2) {
    std::byte* first = object + series[0];
    detail::visitSlots(std::max(first, low), std::min(first + (series[-1] + size), high), visit);
  }
}

template <class Visit>
[[gnu::always_inline]] inline void forEachSlot(Ref object, const Type& type, std::size_t size,
                                               Visit&& visit) {
  forEachSlotIn(object, type, size, nullptr, reinterpret_cast<std::byte*>(UINTPTR_MAX), visit);
}

}  // namespace gcdump::engines
