// A heap that most of these tests share.
#pragma once

#include "tests/support/scenario.hpp"

namespace gcdump {

/// Each takes 200 bytes in six objects.
inline std::vector<ObjectId> orders(HeapBuilder& heap, std::size_t count) {
  std::vector<ObjectId> made(count);
  for (ObjectId& order : made) {
    order = heap.object("Shop.Order", {{"_note", heap.object("System.String", 21)},
                                       {"_lines", heap.list("Shop.Line", heap.objects("Shop.Line", 2))}});
  }
  return made;
}

inline void listOfOrders(HeapBuilder& heap, std::size_t size) {
  heap.addStatic("Shop.Store", "Orders", heap.list("Shop.Order", orders(heap, size)));
}

}  // namespace gcdump
