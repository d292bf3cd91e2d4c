#include "analyzer/growth/framework_caches.hpp"

#include <array>

#include "analyzer/graph/type_traits.hpp"

namespace gcdump {
namespace {

/// Starts of type names. What such a type holds is bounded by the program's code or by its peak load.
constexpr std::array<std::string_view, 30> kSelfLimitingTypes = {
    "System.RuntimeType",
    "RuntimeTypeCache",
    "System.Reflection.Runtime",
    "System.Reflection.CerHashtable",
    "System.Runtime.CompilerServices.CastCache",
    "System.Runtime.CompilerServices.CastHelpers",
    "System.Runtime.CompilerServices.CallSite",
    "System.Runtime.CompilerServices.VirtualDispatchHelpers",
    "System.Dynamic.Utils.",
    "System.ComponentModel.TypeDescriptor",
    "System.ComponentModel.ReflectTypeDescriptionProvider",
    "System.Globalization.",
    "System.TimeZoneInfo",
    "System.Resources.",
    "System.Number",
    "System.Text.RegularExpressions.",
    "System.Text.Json.JsonSerializerOptions",
    "System.Text.Json.Serialization.",
    "System.Buffers.",
    "System.IO.Pipelines.",
    "System.Net.Sockets.SocketAsyncEngine",
    "System.Net.Http.HttpConnectionPool",
    "System.Threading.ThreadPoolWorkQueue",
    "System.Threading.PortableThreadPool",
    "System.Diagnostics.Tracing.",
    "Microsoft.Extensions.ObjectPool.",
    "Microsoft.Extensions.DependencyInjection.ServiceLookup.CallSiteFactory",
    "Microsoft.AspNetCore.PinnedBlockMemoryPool",
    "Microsoft.AspNetCore.Server.Kestrel.",
    "Microsoft.AspNetCore.Routing.",
};

bool isSelfLimiting(const Snapshot& snapshot, TypeId type) {
  return isSome(type) && std::ranges::any_of(kSelfLimitingTypes, [&](std::string_view start) {
           return snapshot.types[type].name.starts_with(start);
         });
}

/// Frozen objects, and the arrays in which the runtime keeps interned strings, type objects and statics.
bool isRuntimeTable(const Snapshot& snapshot, const Shape& shape) {
  if (!isSome(shape.root)) return true;
  const RootKind kind = snapshot.roots[shape.root].kind;
  if (kind != RootKind::StrongHandle && kind != RootKind::PinnedHandle) return false;
  return snapshot.types[shape.type].name == "System.Object[]" &&
         (kind == RootKind::PinnedHandle || snapshot.generationOf(shape.example) >= Generation::Pinned);
}

}  // namespace

bool areInternedStrings(const Heap& heap, ShapeId shape) {
  const Snapshot& snapshot = heap.snapshot();
  const auto& shapes = ShapeTree::of(heap).shapes;
  if (snapshot.types[shapes[shape].type].kind != TypeKind::String || !isSome(shapes[shape].parent))
    return false;
  const Shape& table = shapes[shapes[shape].parent];
  return isSome(table.root) && isRuntimeTable(snapshot, table);
}

bool isFrameworkCache(const Heap& heap, HolderId holder) {
  const Snapshot& snapshot = heap.snapshot();
  const TypeTraits& traits = heap.traits();
  const ShapeTree& tree = ShapeTree::of(heap);
  const Shape& entry = tree.shapes[tree.holders[holder].entry];
  if (!isSome(entry.parent) && isRuntimeTable(snapshot, entry)) return true;
  if (traits.isUserField(entry.field)) return false;
  // The array pool's thread static, in a source that does not name it.
  if (!snapshot.provenance.has(Fact::Fields) && std::ranges::any_of(tree.shapes, [&](const Shape& shape) {
        const std::string& name = snapshot.types[shape.type].name;
        return shape.holder == holder && (name.find("SharedArrayPool") != std::string::npos ||
                                          name.find("ThreadLocalArray") != std::string::npos);
      })) {
    return true;
  }
  // The nearest owner decides. A cache may lie on the way to anything, such as to a container of services.
  const TypeId declaring = isSome(entry.field) ? snapshot.fields[entry.field].declaringType : kNone<TypeId>;
  return isSelfLimiting(snapshot, declaring) ||
         (isSome(entry.parent) && isSelfLimiting(snapshot, tree.shapes[entry.parent].type));
}

}  // namespace gcdump
