// The tree of named groups under which a .gcdump lists its roots.
#pragma once

#include <array>
#include <string_view>

#include "dumpfmt/model/snapshot.hpp"
#include "dumpfmt/sources/gcdump/heap_dump.hpp"

namespace gcdump::perfview {

struct RootGroup {
  std::string_view name;
  RootKind kind;
};

/// The first name of each kind is the one that we write. Others are PerfView's.
inline constexpr std::array kRootGroups = std::to_array<RootGroup>({
    {"[static vars]", RootKind::Static},
    {"[thread static vars]", RootKind::ThreadStatic},
    {"[local vars]", RootKind::Stack},
    {"[strong Handles]", RootKind::StrongHandle},
    {"[pinning Handles]", RootKind::PinnedHandle},
    {"[AsyncPinned handles]", RootKind::AsyncPinnedHandle},
    {"[COM/WinRT Objects]", RootKind::RefCountedHandle},
    {"[finalizer Handles]", RootKind::FinalizerQueue},
    {"[other roots]", RootKind::Other},
    {"[Pinned local vars]", RootKind::Stack},
    {"[Strong handles]", RootKind::StrongHandle},
    {"[Pinned handles]", RootKind::PinnedHandle},
    {"[AsyncPinning handles]", RootKind::AsyncPinnedHandle},
    {"[Finalizer handles]", RootKind::FinalizerQueue},
});

/// A static's group is named "[static var Type.Field]".
inline constexpr std::string_view kStaticPrefix = "[static var ";

/// Adds the roots, and the fields of statics, to a snapshot that has its objects.
/// `objectOf` is kNone for groups and undefined nodes.
void importRoots(const Graph& graph, const Column<ObjectId, NodeId>& objectOf, Snapshot& snapshot);

}  // namespace gcdump::perfview
