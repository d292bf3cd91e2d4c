// A snapshot with the indexes over it. Each part is built on first use, or taken from the cache.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dumpfmt/model/snapshot.hpp"
#include "dumpfmt/sources/open_snapshot.hpp"

namespace gcdump {

class SectionReader;
class SectionWriter;
struct DominatorTree;
struct PathTree;
struct Referrers;
struct TypeTotals;
class TypeTraits;

/// Patterns of assembly names that correct whose code an assembly is taken for.
struct CodeSettings {
  std::vector<std::string> program;
  std::vector<std::string> libraries;
};

struct OpenOptions {
  ImportOptions import;
  CodeSettings code;
  bool usesCache = true;
  /// Where set, only the index of this name is written to the cache: nobody will come back for the others.
  std::string_view cachesOnly;
  /// Told what long work is about to start, from any thread.
  std::function<void(std::string_view)> progress;
};

/// Safe to use from several threads. References into it stay valid when it is moved.
class Heap {
 public:
  Heap(const std::string& path, OpenOptions options);
  /// Never cached.
  explicit Heap(Snapshot snapshot, std::string name = "snapshot");
  Heap(Heap&& other) noexcept;
  Heap& operator=(Heap&& other) noexcept;
  ~Heap();

  /// Another handle to the same parts.
  Heap alias() const;

  /// The path as the user gave it.
  const std::string& name() const;
  const CodeSettings& codeSettings() const;
  const Snapshot& snapshot() const;
  /// The objects' own bytes. Empty unless the source has them.
  const ObjectValues& values() const;

  const PathTree& paths() const;            ///< path_tree.hpp
  const TypeTotals& totals() const;         ///< type_totals.hpp
  const DominatorTree& dominators() const;  ///< dominator_tree.hpp
  const Referrers& referrers() const;       ///< referrers.hpp
  const TypeTraits& traits() const;         ///< type_traits.hpp

  /// How to make one part. See cachedIndex() for the typed way to it.
  struct Recipe {
    using Part = std::shared_ptr<const void>;
    const char* name = nullptr;      ///< Also the cache file's extension.
    const char* activity = nullptr;  ///< For progress: "Finding paths from roots".
    std::function<Part(const Heap&)> build;
    /// Both empty for a part that is never cached.
    std::function<Part(const SectionReader&)> read;
    std::function<void(const void*, SectionWriter&)> write;
  };
  const void* part(const Recipe& recipe) const;
  /// What `kBuild(*this)` returns, as a part that is made once and never cached on disk.
  template <auto kBuild>
  const auto& keep(const char* name, const char* activity) const {
    using Part = const decltype(kBuild(*this));
    const auto build = [](const Heap& heap) { return std::make_shared<Part>(kBuild(heap)); };
    return *static_cast<Part*>(part({name, activity, build}));
  }

 private:
  struct State;
  explicit Heap(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

}  // namespace gcdump
