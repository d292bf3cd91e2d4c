#include "analyzer/sql/type_holders.hpp"

#include <map>

#include "analyzer/holders/naming.hpp"

namespace gcdump {

std::vector<TypeHolder> typeHolders(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  const ShapeTree& tree = ShapeTree::of(heap);
  IdVector<HolderId, std::string> names;
  for (const HolderId holder : tree.holders.ids()) names.add(holderName(heap, holder));

  std::vector<TypeHolder> rows;
  std::map<std::pair<TypeId, std::string_view>, std::size_t> positions;
  for (const Shape& shape : tree.shapes) {
    const auto [position, isNew] = positions.try_emplace({shape.type, names[shape.holder]}, rows.size());
    if (isNew) {
      const Holder& holder = tree.holders[shape.holder];
      const ShapeId above =
          tree.shapes[(isSome(holder.anchor) ? tree.holders[holder.anchor] : holder).entry].parent;
      rows.push_back({.type = shape.type,
                      .holder = names[shape.holder],
                      .owner = isSome(above) ? tree.shapes[above].type : kNone<TypeId>,
                      .example = snapshot.addressOf(shape.example)});
    }
    rows[position->second].count += shape.count;
    rows[position->second].bytes += shape.bytes;
  }
  std::ranges::stable_sort(rows, std::greater(), &TypeHolder::bytes);
  return rows;
}

}  // namespace gcdump
