#include "analyzer/graph/type_traits.hpp"

#include "analyzer/text/type_names.hpp"

namespace gcdump {
namespace {

bool startsWithAny(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// For an assembly, or a type without one, of which the dump does not say. Taking a library for the program
/// costs less than the reverse, so only well-known names are listed.
CodeKind kindByName(std::string_view name) {
  if (name == "mscorlib" || name == "System" ||
      startsWithAny(name, {"System.", "Internal.", "Interop.", "Mono.", "MS.Internal.", "UNKNOWN "}))
    return CodeKind::Runtime;
  const bool isLibrary = startsWithAny(
      name,
      {"Microsoft.",  "testhost", "xunit.",     "Xunit.",  "nunit.", "NUnit",         "MSTest",
       "Newtonsoft.", "Serilog",  "NLog",       "log4net", "Polly",  "OpenTelemetry", "Prometheus",
       "Autofac",     "Castle.",  "AutoMapper", "MediatR", "Dapper", "Npgsql",        "SQLitePCL",
       "Grpc.",       "Google.",  "Azure.",     "AWSSDK.", "Quartz", "MassTransit",   "StackExchange."});
  return isLibrary ? CodeKind::Library : CodeKind::Program;
}

CodeKind kindOfModule(const Module& module, const CodeSettings& settings) {
  const auto isListed = [&](const std::vector<std::string>& globs) {
    return std::ranges::any_of(globs,
                               [&](const std::string& glob) { return matchesGlob(glob, module.assembly); });
  };
  if (isListed(settings.program)) return CodeKind::Program;
  if (isListed(settings.libraries) || module.assembly.starts_with("GcDump.")) return CodeKind::Library;
  return module.kind != CodeKind::Unknown ? module.kind : kindByName(module.assembly);
}

}  // namespace

TypeTraits::TypeTraits(const Snapshot& snapshot, const CodeSettings& settings) : snapshot_(snapshot) {
  for (const Module& module : snapshot.modules) modules_.add(kindOfModule(module, settings));
  roles_.reserve(snapshot.types.size());
  for (const Type& type : snapshot.types) roles_.add(roleOf(type));
}

TypeTraits::Role TypeTraits::roleOf(const Type& type) const {
  const std::string_view name = type.name;
  if (type.kind == TypeKind::Array || type.kind == TypeKind::Delegate) return Role::Container;
  if (name == "System.Object") return Role::Inside;
  if (name.starts_with("System.Collections.")) {
    const std::string own = classNameOf(name);
    return own.ends_with("Node") || own == "Tables" || own == "WorkStealingQueue" || own.ends_with("Bucket")
               ? Role::Inside
               : Role::Container;
  }
  if (name == "System.Text.StringBuilder" || name == "System.IO.MemoryStream" ||
      name.starts_with("System.Buffers.ArrayBufferWriter<"))
    return Role::Buffer;
  if (startsWithAny(name,
                    {"System.Tuple<", "System.ValueTuple<", "System.Lazy<",
                     "System.Runtime.CompilerServices.StrongBox<", "System.Threading.AsyncLocalValueMap."}))
    return Role::Container;
  if (!snapshot_.provenance.has(Fact::Fields)) {
    // Such sources know no base types, and drop the outer class and namespace of a nested type.
    if (startsWithAny(name, {"Node<", "Tables<", "Entry<"})) return Role::Inside;
    const std::string plain = withoutTypeArguments(name);
    if (plain.ends_with("EventHandler") || plain == "System.Action" || plain == "System.Func")
      return Role::Container;
    if (kindByName(name) == CodeKind::Runtime) return Role::Other;
  }
  const bool hasAssembly = isSome(type.module) && !snapshot_.modules[type.module].assembly.empty();
  return (hasAssembly ? modules_[type.module] : kindByName(name)) == CodeKind::Program ? Role::Program
                                                                                       : Role::Other;
}

bool TypeTraits::isProgramField(FieldId field) const {
  return isSome(field) && isProgramType(snapshot_.fields[field].declaringType);
}

bool TypeTraits::isProgramMethod(MethodId method) const {
  if (!isSome(method)) return false;
  const Method& named = snapshot_.methods[method];
  if (named.typeName == "<dynamic>") return false;  // Emitted for a container or a serializer.
  return (isSome(named.module) ? modules_[named.module] : kindByName(named.typeName)) == CodeKind::Program;
}

bool TypeTraits::isProgramName(std::string_view name) const {
  // The type that shares the longest start with the name is its neighbour in the code.
  std::size_t longest = 0;
  bool isPrograms = kindByName(name) == CodeKind::Program;
  if (!isPrograms) return false;
  for (const TypeId type : snapshot_.types.ids()) {
    const std::size_t shared = std::ranges::mismatch(name, snapshot_.types[type].name).in1 - name.begin();
    if (shared <= longest || shared <= name.find('.') || isContainer(type)) continue;
    longest = shared;
    isPrograms = isProgramType(type);
  }
  return isPrograms;
}

const TypeTraits& Heap::traits() const {
  const auto build = [](const Heap& heap) {
    return std::make_shared<const TypeTraits>(heap.snapshot(), heap.codeSettings());
  };
  return *static_cast<const TypeTraits*>(part({"traits", "Reading types", build}));
}

}  // namespace gcdump
