#include "dumpfmt/sources/packed/scratch_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "dumpfmt/os/memory_budget.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kPieceBytes = 64 << 10;
constexpr std::uint64_t kBytesBetweenChecks = 16 << 20;
/// Left for everything else on the machine.
constexpr std::uint64_t kSpareBytes = 64 << 20;

constexpr std::string_view kChooseFolder = "Set TMPDIR to a folder with room for the whole dump";

/// Not /tmp, which many systems keep in memory.
std::string scratchFolder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

bool isAllZero(Bytes piece) {
  static constexpr std::array<std::byte, kPieceBytes> kZeros{};
  return std::memcmp(piece.data(), kZeros.data(), piece.size()) == 0;
}

}  // namespace

ScratchFile::ScratchFile() : folder_(scratchFolder()) {
  std::string path = folder_ + "/gcdump-XXXXXX";
  file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!file_.isOpen() || unlink(path.c_str()) != 0) {
    throw Error(fmt::format("no file can be made in {}: {}. {}", folder_,
                            std::generic_category().message(errno), kChooseFolder));
  }
}

void ScratchFile::append(Bytes bytes) {
  while (!bytes.empty()) {
    const Bytes piece = bytes.first(std::min(bytes.size(), kPieceBytes));
    if (!isAllZero(piece)) {
      if (writtenBytes_ >= nextCheck_) requireRoom();
      lseek(file_.get(), static_cast<off_t>(size_), SEEK_SET);
      writeAll(file_.get(), piece);
      writtenBytes_ += piece.size();
    }
    size_ += piece.size();
    bytes = bytes.subspan(piece.size());
  }
}

std::shared_ptr<const MappedFile> ScratchFile::map(std::uint64_t size, const std::string& path,
                                                   std::optional<std::timespec> modified) const {
  if (ftruncate(file_.get(), static_cast<off_t>(size)) != 0) throwSystemError("cannot write in " + folder_);
  if (modified) futimens(file_.get(), std::array{*modified, *modified}.data());
  return std::make_shared<const MappedFile>(file_.get(), path);
}

void ScratchFile::requireRoom() {
  nextCheck_ = writtenBytes_ + kBytesBetweenChecks;
  struct statfs disk {};
  if (fstatfs(file_.get(), &disk) != 0) throwSystemError("cannot write in " + folder_);
  std::uint64_t room = disk.f_bavail * disk.f_bsize;
  if (disk.f_type == TMPFS_MAGIC) room = std::min(room, MemoryBudget().room());
  if (room < kBytesBetweenChecks + kSpareBytes) {
    throw Error(
        fmt::format("{} has no room left after {} MB of it. {}", folder_, size_ >> 20, kChooseFolder));
  }
}

}  // namespace gcdump
