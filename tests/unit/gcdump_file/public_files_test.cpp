// Other people's captures, from the folder that GCDUMP_PUBLIC_FILES names.
#include <cstdlib>

#include "tests/support/catch.hpp"
#include "tests/unit/gcdump_file/graph_file.hpp"

namespace gcdump::perfview {
namespace {

struct Figures {
  std::string path;
  std::size_t nodes, edges, bytes, reached;
};

std::size_t countReached(const Graph& graph) {
  BitSet<NodeId> seen(graph.ids().size());
  std::vector<NodeId> queue = {graph.root};
  seen.insert(graph.root);
  for (std::size_t next = 0; next < queue.size(); ++next) {
    graph.node(queue[next]).visitChildren([&](NodeId child) {
      if (seen.insert(child)) queue.push_back(child);
    });
  }
  return queue.size();
}

void checkFigures(const std::string& folder, const Figures& expected) {
  INFO(expected.path);
  const auto file = MappedFile::open(folder + "/" + expected.path + ".gcdump");
  const Graph graph = readHeapDump(file->bytes()).graph;
  std::size_t edges = 0;
  for (const NodeId id : graph.ids()) edges += graph.node(id).childCount;
  CHECK(graph.ids().size() == expected.nodes);
  CHECK(edges == expected.edges);
  CHECK(countReached(graph) == expected.reached);

  const Snapshot snapshot = readGcDumpFile(file->bytes());
  std::size_t bytes = 0;
  for (const ObjectId object : snapshot.objects.ids()) bytes += snapshot.sizeOf(object);
  CHECK(bytes == expected.bytes);
  CHECK(!snapshot.provenance.isIncomplete);
}

TEST_CASE("public files have the nodes, edges and bytes that other readers find") {
  const char* folder = std::getenv("GCDUMP_PUBLIC_FILES");
  if (folder == nullptr) {
    WARN("SKIPPED: GCDUMP_PUBLIC_FILES is not set");
    return;
  }
  const std::vector<Figures> files = {
      {"perfview/test1", 6'482, 15'020, 1'009'270, 6'482},
      {"perfview/test2", 140'391, 235'137, 4'147'128, 16'911},
      {"maui/test1", 46'645, 82'475, 3'339'490, 44'183},
      {"android/20231108_150515_31024", 27'570, 49'775, 1'780'688, 27'452},
      {"android/20231108_150644_31024", 27'914, 50'262, 1'814'480, 27'787},
      {"linux/preAlloc", 552, 898, 101'352, 552},
      {"linux/post1GC", 1'612, 2'290, 181'915, 1'612},
      {"linux/post2GC", 3'004, 4'413, 280'019, 3'004},
  };
  for (const Figures& figures : files) checkFigures(folder, figures);

  const Snapshot maui = readGcDumpFile(MappedFile::open(std::string(folder) + "/maui/test1.gcdump")->bytes());
  // Its publisher's figures leave out the one string that the file lists under "(Bytes > 10K)".
  CHECK(totalsByName(maui)["System.String"] == std::pair(6'913 + 1, 518'562 + 38'772));
  CHECK(totalsByName(maui)["MauiApp3.LeakyPage"].first == 4);
}

}  // namespace
}  // namespace gcdump::perfview
