#pragma once

#include <array>
#include <vector>

#include "dumpfmt/model/history.hpp"
#include "gc/interface/interface.hpp"
#include "gc/recorder/history/site_table.hpp"
#include "gc/recorder/history/weak_handles.hpp"

namespace gcdump {

/// Weak references from sampled objects to their sites. They ride along with the runtime's own table of weak
/// pointers to locked objects, so unlike handles they are invisible to the program and to other tools.
/// Under the built-in collector, which leaves no way to do that, WeakHandles follow them.
class SampledObjects {
 public:
  struct Entry {
    gcapi::Object* object;
    const SiteTable::Site* site;
    Birth birth;
    WeakHandleId handle{};
  };

  /// Once this many have been added, every other small object is let go, and the rest weigh double.
  static constexpr std::size_t kAllowance = 32768;

  void add(Entry entry);

  /// Between collections: files objects by generation, so that young collections can pass over old ones.
  void file(gcapi::Collector& collector);
  /// Has every list scanned until a filing succeeds, in case memory runs out before that.
  void distrustFiling() { isFiled_ = false; }

  /// In a collection: has `update` clear or move the references that it may concern.
  template <class Update>
  void scan(unsigned condemned, Update&& update) noexcept {
    if (!isFiled_) condemned = gcapi::kMaxGeneration;
    for (unsigned generation = 0; generation <= condemned && generation < lists_.size(); ++generation) {
      for (Entry& entry : lists_[generation]) update(&entry.object);
      std::erase_if(lists_[generation], [](const Entry& entry) { return entry.object == nullptr; });
      staleLists_ = std::max<std::size_t>(staleLists_, generation + 1);
    }
  }

  /// Instead of `scan` and `file`: brings all references up to date from their handles.
  void follow(const WeakHandles& handles) noexcept;

  template <class Visit>
  void visit(Visit&& visit) const {
    for (const auto& list : lists_) {
      for (const Entry& entry : list) visit(entry);
    }
  }

  std::size_t size() const;

 private:
  void thin();

  /// No object is in a list above its generation, but between a full collection and the next filing.
  std::array<std::vector<Entry>, gcapi::kMaxGeneration + 1> lists_;
  std::size_t staleLists_ = 1;
  bool isFiled_ = true;
  std::size_t thinAt_ = 2 * kAllowance;
};

}  // namespace gcdump
