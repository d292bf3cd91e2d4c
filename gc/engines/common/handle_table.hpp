// The slots behind GC handles.
#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "gc/engines/common/reservation.hpp"

namespace gcdump::engines {

using gcapi::HandleType;

/// Handles of one type come in blocks, and each block knows the youngest generation that it may refer to,
/// so a young collection skips the handles of old objects.
///
/// Threads outside managed code create empty handles and destroy handles even during a collection. So a
/// scan takes no lock, and changes a handle only through replace().
class HandleTable {
 public:
  static constexpr std::size_t kCapacity = std::size_t{1} << 28;
  static constexpr std::size_t kBlockSize = 64;
  static constexpr std::size_t kTypeCount = static_cast<std::size_t>(HandleType::CrossReference) + 1;
  using Block = std::uint32_t;
  using BlocksByType = std::array<std::vector<Block>, kTypeCount>;

  HandleTable();

  /// Returns null when there is no room.
  Ref* create(HandleType type, Ref object, void* extra);
  void destroy(Ref* handle);

  bool contains(const Ref* handle) const { return indexOf(handle) < blockCount() * kBlockSize; }
  HandleType typeOf(const Ref* handle) const { return typeOf(blockOf(handle)); }
  HandleType typeOf(Block block) const { return static_cast<HandleType>(types_.as<std::uint8_t>()[block]); }
  /// A dependent handle's value, or the address of the pointer that an interior handle keeps current.
  Ref& extraOf(const Ref* handle) const { return extras_.as<Ref>()[indexOf(handle)]; }

  /// Must go with every store of an object in a handle or its dependent.
  void noteStore(const Ref* handle) const {
    if (loadShared(youngest(blockOf(handle))) != 0) storeShared(youngest(blockOf(handle)), 0);
  }
  /// Does nothing if the handle has been destroyed meanwhile.
  static void replace(Ref* handle, Ref expected, Ref desired) {
    if (desired != expected) std::atomic_ref(*handle).compare_exchange_strong(expected, desired);
  }

  Block blockCount() const { return blockCount_; }
  std::uint8_t& youngest(Block block) const { return ages_.as<std::uint8_t>()[block]; }
  /// The blocks that may refer to `generation` or a younger one.
  BlocksByType blocksUpTo(unsigned generation) const;

  /// Calls `visit(Ref* handle, Ref object)` for the handles that hold an object.
  template <class Visit>
  void forEachIn(Block block, Visit&& visit) const {
    Ref* first = objects_.as<Ref>() + block * kBlockSize;
    for (Ref* handle = first; handle < first + kBlockSize; ++handle) {
      if (Ref object = loadShared(*handle)) visit(handle, object);
    }
  }
  template <class Visit>
  void forEach(Visit&& visit) const {
    for (Block block = 0; block < blockCount(); ++block) forEachIn(block, visit);
  }

 private:
  std::size_t indexOf(const Ref* handle) const {
    return (addressOf(handle) - addressOf(objects_.base())) / kWord;
  }
  Block blockOf(const Ref* handle) const { return indexOf(handle) / kBlockSize; }
  std::uint32_t& nextFree(std::size_t index) const { return links_.as<std::uint32_t>()[index]; }
  bool addBlock(HandleType type);

  Reservation objects_;
  Reservation extras_;
  Reservation links_;
  Reservation types_;
  Reservation ages_;
  std::atomic<Block> blockCount_ = 0;
  std::mutex mutex_;
  std::array<std::uint32_t, kTypeCount> firstFree_{};
};

}  // namespace gcdump::engines
