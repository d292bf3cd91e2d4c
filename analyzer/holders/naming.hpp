// What a holder is called. No name has an address, a thread or an ordinal in it.
#pragma once

#include "analyzer/holders/shape_tree.hpp"

namespace gcdump {

/// The place itself: "Chat.Room.MessagePosted", "pinned handles to System.Byte[]", "singleton Shop.Audit".
std::string placeName(const Heap& heap, HolderId holder);
/// That of its anchor, if it has one. Costs nothing, unlike findName.
std::string holderName(const Heap& heap, HolderId holder);
/// Where the paths through a shape without a parent start: "static Chat.Room.MessagePosted".
std::string startName(const Heap& heap, ShapeId shape);

struct HolderName {
  std::string text;
  /// Whether it is a field of the program's own.
  bool isPrograms = false;
  /// The objects between the holder and what it is named after, the nearest first.
  std::vector<ObjectId> owners;
};

/// The name that a reader can act on. A library's field, and a hand-written list, are named after the nearest
/// field of the program's, or singleton, that refers to their owner. All referrers are looked at, so the
/// route to the owner does not matter. `shape` picks the owners that are meant. Costs a few scans of the
/// references.
HolderName findName(const Heap& heap, ShapeId shape);

}  // namespace gcdump
