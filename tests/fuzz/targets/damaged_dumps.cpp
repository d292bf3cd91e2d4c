// Damage at random would hardly ever hit the few words of a real dump that matter. So an input names places
// by way of the structures that the sound dump is known to have.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <random>
#include <sstream>

#include "dumpfmt/clr/collector_variables.hpp"
#include "dumpfmt/clr/contract_runtime.hpp"
#include "dumpfmt/clr/contract_threads.hpp"
#include "dumpfmt/clr/runtime_layout.hpp"
#include "dumpfmt/sources/core/read_core.hpp"
#include "dumpfmt/sources/core/runtime_build.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace gcdump {
namespace {

/// Changes a word that lies a few pointers away from an anchor.
struct Damage {
  std::uint8_t group;
  std::uint8_t hops;
  std::uint16_t anchor;
  std::array<std::int8_t, 3> path;
  std::uint8_t kind;
  std::uint64_t value;
};

Snapshot readAlone(const std::shared_ptr<const MappedFile>& file) {
  return readCore(file, {.runtimeFolders = {std::string(kNoRuntimeFiles)}});
}

Descriptor copyToMemory(const std::string& path) {
  Descriptor copy(memfd_create("dump", MFD_CLOEXEC));
  writeAll(copy.get(), MappedFile::open(path)->bytes());
  return copy;
}

/// A copy of a real core or minidump, which is damaged for one reading at a time.
class SoundDump {
 public:
  explicit SoundDump(const std::string& path) : copy_(copyToMemory(path)) {
    addRuntime();
    addHeap(readAlone(file_));
    std::erase_if(groups_, [](const auto& group) { return group.empty(); });
  }

  void readWith(Bytes damages) const {
    std::vector<std::pair<off_t, std::uint64_t>> changes;
    for (Cursor cursor(damages, "input"); cursor.remaining() >= sizeof(Damage);) {
      if (const auto change = resolve(cursor.read<Damage>())) changes.push_back(*change);
    }
    const auto exchangeAll = [&] {
      for (auto& [offset, word] : changes) {
        const auto present = Cursor(file_->bytes(), "dump").seek(offset).read<std::uint64_t>();
        if (pwrite(copy_.get(), &word, sizeof word, offset) != sizeof word) std::abort();
        word = present;
      }
      std::ranges::reverse(changes);
    };
    exchangeAll();
    try {
      requireConsistent(readAlone(file_));
    } catch (const Error&) {
      exchangeAll();
      throw;
    }
    exchangeAll();
  }

 private:
  void addRuntime() {
    const Memory& memory = image_.memory;
    const LoadedRuntime loaded = identifyRuntime(image_);
    const Address place = findCollector(memory, loaded.image.start);
    const auto collector = memory.read<CollectorVariables>(place);
    const ContractDescriptor descriptor =
        findRuntimeLayout(memory, {loaded.image.start, place, loaded.build.major(), image_.target});
    const auto variables = std::bit_cast<std::array<Address, sizeof collector / sizeof(Address)>>(collector);
    groups_.emplace_back(variables.begin(), variables.end());
    groups_.push_back(
        {collector.generations, collector.heaps, collector.handleTableMap, collector.finalizationQueue});
    std::vector<Address> globals;
    for (const char* name :
         {"AppDomain", "ThreadStore", "FinalizerThread", "ExecutionManagerCodeRangeMapAddress"})
      globals.push_back(Address{descriptor.findGlobal(name).value_or(0)});
    std::vector<Address> threads;
    for (const RuntimeThread& thread : listThreads(memory, descriptor)) threads.push_back(thread.address);
    std::vector<Address> modules;
    for (const RuntimeModule& module : openContractRuntime(memory, descriptor)->modules())
      modules.insert(modules.end(), {module.address, module.address + 512, module.image});
    groups_.insert(groups_.end(), {globals, threads, modules});
  }

  void addHeap(const Snapshot& snapshot) {
    constexpr std::uint64_t kHandleSegmentSize = 64 << 10;
    std::vector<Address> types;
    for (const Type& type : snapshot.types) types.push_back(type.methodTable);
    std::vector<Address> code;
    for (const Method& method : snapshot.methods) code.push_back(method.nativeAddress);
    std::vector<Address> objects;
    for (const ObjectId object : snapshot.objects.ids()) objects.push_back(snapshot.addressOf(object));
    std::vector<Address> slots;
    std::vector<Address> handleHeaders;
    for (const Root& root : snapshot.roots) {
      slots.push_back(root.slot);
      if (root.kind != RootKind::StrongHandle) continue;
      for (std::uint64_t offset = 0; offset < 2048; offset += 512)
        handleHeaders.push_back(Address{raw(root.slot) / kHandleSegmentSize * kHandleSegmentSize} + offset);
    }
    groups_.insert(groups_.end(), {types, code, objects, slots, handleHeaders});
  }

  /// A place in the file, and its new word. The group after the last stands for the file's own tables.
  std::optional<std::pair<off_t, std::uint64_t>> resolve(const Damage& damage) const {
    const Memory& memory = image_.memory;
    const auto pick = [&](std::size_t group, std::size_t index) {
      return groups_[group][index % groups_[group].size()];
    };
    const std::size_t group = damage.group % (groups_.size() + 1);
    Address base{};
    off_t offset = damage.anchor * off_t{4} % (image_.segments.front().bytes.data() - file_->bytes().data());
    if (group < groups_.size()) {
      base = pick(group, damage.anchor);
      // The higher the kind, the nearer to the start of each structure.
      const auto wordAt = [&](std::size_t hop) {
        return base + std::int64_t{damage.path[hop]} / (1 << damage.kind / 32) * 8;
      };
      for (std::size_t hop = 0; hop < damage.hops % 5U; ++hop) {
        const Address next = memory.pointer(wordAt((hop + 1) % damage.path.size()));
        if (!memory.from(next).empty()) base = next;
      }
      const Bytes word = memory.view(wordAt(0), sizeof(Address));
      if (word.empty()) return std::nullopt;
      offset = word.data() - file_->bytes().data();
    }
    const auto present = Cursor(file_->bytes(), "dump").seek(offset).read<std::uint64_t>();
    const std::array<std::uint64_t, 6> values = {damage.value,
                                                 0,
                                                 ~0ULL,
                                                 raw(base),
                                                 raw(pick(damage.value % groups_.size(), damage.value >> 8)),
                                                 present ^ std::uint64_t{1} << damage.value % 64};
    return std::pair(offset, values[damage.kind % values.size()]);
  }

  Descriptor copy_;
  std::shared_ptr<const MappedFile> file_ = std::make_shared<MappedFile>(copy_.get(), "dump");
  ProcessImage image_ = readProcessImage(file_->bytes());
  std::vector<std::vector<Address>> groups_;
};

const std::deque<SoundDump>& soundDumps() {
  static const std::deque<SoundDump> kDumps = [] {
    const char* paths = std::getenv("GCDUMP_FUZZ_DUMPS");
    std::istringstream list(paths != nullptr ? paths : "");
    std::deque<SoundDump> dumps;
    for (std::string path; std::getline(list, path, ':');) dumps.emplace_back(path);
    return dumps;
  }();
  return kDumps;
}

}  // namespace

void fuzzRuntime(Bytes input) {
  if (soundDumps().empty()) throw std::invalid_argument("set GCDUMP_FUZZ_DUMPS to small cores or minidumps");
  const auto choice = Cursor(input, "input").read<std::uint8_t>();
  soundDumps()[choice % soundDumps().size()].readWith(input.subspan(1));
}

std::vector<std::string> runtimeSeeds() {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run is to start alike.
  std::vector<std::string> seeds;
  for (std::size_t dump = 0; dump < soundDumps().size(); ++dump) {
    for (std::size_t count = 4; count <= 64; count += 4) {
      std::string& seed = seeds.emplace_back(1 + count * sizeof(Damage), static_cast<char>(dump));
      std::generate(seed.begin() + 1, seed.end(), [&] { return static_cast<char>(random()); });
    }
  }
  return seeds;
}

}  // namespace gcdump
