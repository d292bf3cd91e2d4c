#include "tests/support/scratch.hpp"

#include <cstdlib>
#include <filesystem>
#include <random>

#include "tests/support/heap_builder.hpp"

namespace gcdump {

ScratchFolder::ScratchFolder() : path_(std::filesystem::temp_directory_path() / "gcdump-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throwSystemError("cannot create " + path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::write(const std::string& name, std::string_view content) const {
  AtomicFile file(path_ + "/" + name);
  file.write(asBytes(content));
  file.commit();
  return path_ + "/" + name;
}

std::string ScratchFolder::write(const std::string& name, const Snapshot& snapshot, Values values) const {
  AtomicFile file(path_ + "/" + name);
  writeDump(snapshot, file.descriptor(), values);
  file.commit();
  return path_ + "/" + name;
}

std::string contentOf(const std::string& path) {
  return std::string(asText(MappedFile::open(path)->bytes()));
}

Snapshot randomHeap(std::uint32_t seed, std::size_t objects, double referencesPerObject) {
  std::mt19937 random(seed);
  std::poisson_distribution<std::uint32_t> degree(referencesPerObject);
  HeapBuilder builder;
  for (std::size_t index = 0; index < objects; ++index) {
    const std::uint32_t references = degree(random);
    const std::uint32_t spread = random() % 50 == 0 ? 300 : 2;
    const ObjectId array = builder.object("T" + std::to_string(random() % 5) + "[]", references * spread);
    for (std::uint32_t slot = 0; slot < references; ++slot) {
      const std::size_t target = random() % 3 == 0 ? random() : index + objects + random() % 7 - 2;
      builder.setElement(array, std::uint64_t{slot} * spread + random() % spread,
                         makeId<ObjectId>(target % objects));
    }
    if (random() % 40 == 0) builder.addDependent(array, makeId<ObjectId>(random() % objects));
  }
  for (std::size_t roots = 1 + random() % 5; roots > 0; --roots) {
    builder.addRoot(static_cast<RootKind>(random() % (raw(RootKind::WeakShortHandle) + 1)),
                    makeId<ObjectId>(random() % objects));
  }
  return builder.build();
}

}  // namespace gcdump
