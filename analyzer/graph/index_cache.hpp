// Keeps indexes between runs, under $XDG_CACHE_HOME/gcdump.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "dumpfmt/format/sections.hpp"
#include "dumpfmt/sources/open_snapshot.hpp"

namespace gcdump {

/// The cached parts of one input file. The cache only ever saves time: an entry that is damaged, foreign or
/// from another build counts as absent, and a failure to write one is ignored.
class IndexCache {
 public:
  /// The least recently used entries go first.
  static constexpr std::uint64_t kMaxBytes = std::uint64_t{8} << 30;

  /// Nothing where there is no folder for a cache, or the file has no name. Throws if `file` is a damaged
  /// .dump. `settings` are all that the indexes depend on besides the file.
  static std::optional<IndexCache> forFile(const std::shared_ptr<const MappedFile>& file,
                                           std::string_view settings);

  /// `read` is not called for an absent entry, and an Error from it is swallowed.
  void load(const std::string& part, const std::function<void(const SectionReader&)>& read) const;
  void store(const std::string& part, const std::function<void(SectionWriter&)>& write) const;

 private:
  IndexCache(std::string folder, std::uint64_t key) : folder_(std::move(folder)), key_(key) {}
  std::string pathOf(const std::string& part) const;
  std::uint64_t seedOf(const std::string& part) const;
  void evict() const;

  std::string folder_;
  std::uint64_t key_;
};

}  // namespace gcdump
