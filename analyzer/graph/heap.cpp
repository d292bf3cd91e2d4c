#include "analyzer/graph/heap.hpp"

#include <fmt/format.h>

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <optional>

#include "analyzer/graph/index_cache.hpp"
#include "dumpfmt/sources/packed/unpacking.hpp"

namespace gcdump {
namespace {

/// A smaller .dump is indexed in less time than anyone notices.
constexpr std::size_t kMinObjectsToCache = 100'000;

}  // namespace

struct Heap::State {
  struct Slot {
    std::mutex building;
    Recipe::Part part;
  };

  std::string name;
  OpenOptions options;
  std::shared_ptr<const MappedFile> file;
  std::optional<IndexCache> cache;
  std::atomic<const Snapshot*> snapshot = nullptr;
  std::mutex guard;  ///< Of the two members below.
  std::map<std::string, Slot> slots;
  /// Last, so that they end before what they read is destroyed.
  std::vector<std::future<void>> cacheWrites;

  Slot& slotNamed(const char* part) {
    const std::lock_guard lock(guard);
    return slots[part];
  }

  void storeInBackground(const Recipe& recipe, const void* part) {
    if (!options.cachesOnly.empty() && options.cachesOnly != recipe.name) return;
    const Snapshot& source = snapshot != nullptr ? *snapshot : *static_cast<const Snapshot*>(part);
    if (looksLikeDump(file->bytes()) && source.objects.size() < kMinObjectsToCache) return;
    const std::lock_guard lock(guard);
    cacheWrites.push_back(std::async([this, name = recipe.name, write = recipe.write, part] {
      cache->store(name, [&](SectionWriter& sections) { write(part, sections); });
    }));
  }
};

Heap::Heap(const std::string& path, OpenOptions options) : state_(std::make_shared<State>()) {
  state_->name = path;
  state_->options = std::move(options);
  state_->file = openInput(path);
  const OpenOptions& chosen = state_->options;
  const std::string settings =
      fmt::format("{}\n{}\n{}", fmt::join(chosen.import.runtimeFolders, "\t"),
                  fmt::join(chosen.code.program, "\t"), fmt::join(chosen.code.libraries, "\t"));
  if (chosen.usesCache) state_->cache = IndexCache::forFile(state_->file, settings);
}

Heap::Heap(Snapshot snapshot, std::string name) : state_(std::make_shared<State>()) {
  state_->name = std::move(name);
  auto owned = std::make_shared<const Snapshot>(std::move(snapshot));
  state_->snapshot = owned.get();
  state_->slots["snapshot"].part = std::move(owned);
}

Heap::Heap(std::shared_ptr<State> state) : state_(std::move(state)) {}
Heap::Heap(Heap&& other) noexcept = default;
Heap& Heap::operator=(Heap&& other) noexcept = default;
Heap::~Heap() = default;

Heap Heap::alias() const {
  return Heap(state_);
}

const std::string& Heap::name() const {
  return state_->name;
}

const CodeSettings& Heap::codeSettings() const {
  return state_->options.code;
}

const Snapshot& Heap::snapshot() const {
  if (state_->snapshot == nullptr) {
    const auto open = [this](const Heap& /*heap*/) {
      return std::make_shared<const Snapshot>(openSnapshot(state_->file, state_->options.import));
    };
    const auto read = [](const SectionReader& sections) {
      return std::make_shared<const Snapshot>(readSnapshotSections(sections));
    };
    const auto write = [](const void* snapshot, SectionWriter& sections) {
      writeSnapshotSections(*static_cast<const Snapshot*>(snapshot), sections);
    };
    state_->snapshot =
        static_cast<const Snapshot*>(part({"snapshot", "Reading the heap", open, read, write}));
  }
  return *state_->snapshot;
}

const ObjectValues& Heap::values() const {
  if (!state_->file) return snapshot().values;
  const auto open = [this](const Heap& /*heap*/) {
    return std::make_shared<const ObjectValues>(openValues(state_->file));
  };
  return *static_cast<const ObjectValues*>(part({"values", "Reading values", open}));
}

const void* Heap::part(const Recipe& recipe) const {
  State::Slot& slot = state_->slotNamed(recipe.name);
  const std::lock_guard lock(slot.building);
  if (slot.part) return slot.part.get();

  const bool isCached = state_->cache && recipe.read;
  if (isCached)
    state_->cache->load(recipe.name,
                        [&](const SectionReader& sections) { slot.part = recipe.read(sections); });
  if (slot.part) return slot.part.get();

  if (std::string_view(recipe.name) != "snapshot") snapshot();
  if (state_->options.progress) state_->options.progress(std::string(recipe.activity) + " (" + name() + ")");
  slot.part = recipe.build(*this);
  if (isCached) state_->storeInBackground(recipe, slot.part.get());
  return slot.part.get();
}

}  // namespace gcdump
