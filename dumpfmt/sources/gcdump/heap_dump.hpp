// The records of a .gcdump file as they are stored: PerfView's GCHeapDump, which holds a MemoryGraph.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dumpfmt/model/gc_state.hpp"
#include "dumpfmt/sources/gcdump/serialization.hpp"

namespace gcdump::perfview {

enum class NodeId : std::uint32_t {};
enum class NodeTypeId : std::uint32_t {};

/// The type of nodes that something refers to but that were never described.
inline constexpr NodeTypeId kUndefinedType{0};

/// What we call ourselves in HeapDump::tool.
inline constexpr std::string_view kOurTool = "gcdump";
/// Starts HeapDump::log in a file that we wrote from an incomplete snapshot.
inline constexpr std::string_view kIncompleteMark = "INCOMPLETE: ";

struct NodeType {
  std::string name;
  std::int32_t usualSize = 0;
  std::string modulePath;
};

/// One node's record, read as far as its list of children.
class Node {
 public:
  NodeTypeId type{};
  std::uint32_t size = 0;
  std::uint32_t childCount = 0;

  /// Calls `visit(NodeId)` for each child.
  template <class Visit>
  void visitChildren(Visit&& visit) const {
    Cursor children = children_;
    for (std::uint32_t index = 0; index < childCount; ++index) {
      const std::uint32_t child = raw(id_) + static_cast<std::uint32_t>(readVarint(children));
      if (child >= nodeCount_) children.fail("refers to a node that it does not have");
      visit(NodeId{child});
    }
  }

 private:
  friend struct Graph;
  Node(NodeId id, std::size_t nodeCount, Cursor record) : id_(id), nodeCount_(nodeCount), children_(record) {}

  NodeId id_;
  std::size_t nodeCount_;
  Cursor children_;
};

/// Besides objects, the nodes include a tree of named groups, without addresses, whose leaves are the roots.
/// The three arrays are views.
struct Graph {
  std::int64_t totalSize = 0;
  NodeId root{};
  IdVector<NodeTypeId, NodeType> types;
  Bytes recordOffsets;  ///< 32 bits per node.
  Bytes records;
  Bytes addresses;  ///< 64 bits per node.

  IdRange<NodeId> ids() const { return {0, recordOffsets.size() / sizeof(std::uint32_t)}; }
  std::uint32_t recordOffset(NodeId id) const { return entry<std::uint32_t>(recordOffsets, id); }
  bool isDefined(NodeId id) const { return recordOffset(id) != 0; }
  Address address(NodeId id) const { return entry<Address>(addresses, id); }
  Node node(NodeId id) const { return node(id, recordOffset(id)); }
  /// Saves a cache miss where the offset is at hand.
  Node node(NodeId id, std::uint32_t offset) const;

 private:
  template <class T>
  static T entry(Bytes array, NodeId id) {
    return Cursor(array, kSubject).seek(std::size_t{raw(id)} * sizeof(T)).read<T>();
  }
};

struct HeapDump {
  Graph graph;
  /// How many objects each node stands for: on average, and by type if the file says.
  float countMultiplier = 1;
  float sizeMultiplier = 1;
  std::vector<float> typeMultipliers;
  std::vector<Region> regions;
  std::string log;
  std::int64_t timeMs = 0;
  std::string processName;
  std::uint32_t pid = 0;
  std::uint64_t workingSet = 0;
  std::string tool;
};

/// Afterwards every node's type is in range, and all nodes together have no more children than the file has
/// bytes.
HeapDump readHeapDump(Bytes file);
void writeHeapDump(const HeapDump& dump, int descriptor);

}  // namespace gcdump::perfview
