// What the tests of a run left in one holder. It needs Series::testStarts.
#pragma once

#include "analyzer/history/holder_history.hpp"
#include "analyzer/holders/shape_tree.hpp"

namespace gcdump {

class Inquiry;

/// Counts only what shows that the same code, run again, adds more: objects of one type, made during separate
/// tests, in one collection that is not looked up by type or member.
struct Leftovers {
  Occasions occasions;
  /// The tests during which they were made, as positions in Series::testStarts. Ascending.
  std::vector<std::uint32_t> tests;
  /// Most came with a new key of a kind that may come again, as in a cache: a text, an enum or a struct.
  bool haveRepeatableKeys = false;
  /// Most of what the tests left came with a new type or member for a key, and is not counted.
  bool areKeyedByCode = false;
};

/// `objects` are the holder's own, or some of them.
Leftovers leftoversIn(const Inquiry& inquiry, HolderId holder, std::span<const ObjectId> objects);

}  // namespace gcdump
