#pragma once

#include "analyzer/graph/heap.hpp"
#include "dumpfmt/format/archive.hpp"

namespace gcdump {

/// The heap's index of this type, which needs `static Index build(const Heap&)` and
/// `static void describe(auto& archive, auto& self)`. Call it from one source file per index, and keep the
/// reference rather than calling it in a loop.
template <class Index>
const Index& cachedIndex(const Heap& heap, const char* name, const char* activity) {
  const Heap::Recipe recipe{
      .name = name,
      .activity = activity,
      .build = [](const Heap& owner) { return std::make_shared<const Index>(Index::build(owner)); },
      .read =
          [](const SectionReader& sections) {
            auto index = std::make_shared<Index>();
            ArchiveReader archive(sections);
            Index::describe(archive, *index);
            return index;
          },
      .write =
          [](const void* index, SectionWriter& sections) {
            ArchiveWriter archive(sections);
            Index::describe(archive, *static_cast<const Index*>(index));
          }};
  return *static_cast<const Index*>(heap.part(recipe));
}

}  // namespace gcdump
