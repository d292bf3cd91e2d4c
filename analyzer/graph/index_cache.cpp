#include "analyzer/graph/index_cache.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "dumpfmt/base/checksum.hpp"
#include "dumpfmt/format/dump_file.hpp"
#include "dumpfmt/os/procfs.hpp"

namespace gcdump {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> cacheFolder() {
  const char* base = std::getenv("XDG_CACHE_HOME");
  if (base != nullptr && *base == '/') return fs::path(base) / "gcdump";
  const char* home = std::getenv("HOME");
  if (home != nullptr && *home == '/') return fs::path(home) / ".cache/gcdump";
  return std::nullopt;
}

std::uint64_t fileIdentity(const struct stat& status) {
  const std::array<std::uint64_t, 5> parts = {
      status.st_dev, status.st_ino, static_cast<std::uint64_t>(status.st_size),
      static_cast<std::uint64_t>(status.st_ctim.tv_sec), static_cast<std::uint64_t>(status.st_ctim.tv_nsec)};
  return checksum(std::as_bytes(std::span(parts)));
}

// Checking a large entry takes ten times as long as answering from it, so it is checked once. Its seal, a
// link beside it, then holds until anything writes to the entry, which changes its ctime, or until the
// machine restarts, which may have torn it. The seal's own time is when the entry was last used.

std::string sealOf(const std::string& entry) {
  return entry + ".seal";
}

std::string sealText(const struct stat& status) {
  static const std::string boot = readKernelFile("/proc/sys/kernel/random/boot_id");
  return toHex(checksum(asBytes(boot), fileIdentity(status)));
}

bool isSealed(const std::string& entry, const struct stat& status) {
  std::error_code ignored;
  return fs::read_symlink(sealOf(entry), ignored) == sealText(status);
}

void seal(const std::string& entry, const struct stat& status) {
  std::error_code ignored;
  fs::remove(sealOf(entry), ignored);
  fs::create_symlink(sealText(status), sealOf(entry), ignored);
}

std::time_t lastUse(const std::string& entry) {
  struct stat status {};
  return lstat(sealOf(entry).c_str(), &status) == 0 ? status.st_mtime : 0;
}

}  // namespace

std::optional<IndexCache> IndexCache::forFile(const std::shared_ptr<const MappedFile>& file,
                                              std::string_view settings) {
  const auto folder = cacheFolder();
  struct stat program {};
  if (!folder || stat("/proc/self/exe", &program) != 0) return std::nullopt;
  // What came through a pipe is a new file each time.
  if (file->status().st_nlink == 0) return std::nullopt;
  std::uint64_t content = looksLikeDump(file->bytes()) ? dumpChecksum(file) : fileIdentity(file->status());
  content = checksum(asBytes(settings), content);
  // With the program in the key, no index outlives a change to the code that built it.
  return IndexCache(*folder, checksum(std::as_bytes(std::span(&content, 1)), fileIdentity(program)));
}

std::string IndexCache::pathOf(const std::string& part) const {
  return folder_ + "/" + toHex(key_) + "." + part + ".index";
}

std::uint64_t IndexCache::seedOf(const std::string& part) const {
  return checksum(asBytes(part), key_);
}

void IndexCache::load(const std::string& part, const std::function<void(const SectionReader&)>& read) const {
  const std::string path = pathOf(part);
  if (access(path.c_str(), R_OK) != 0) return;
  try {
    const auto file = MappedFile::open(path);
    // Checksums catch accidents. Only ownership rules out an entry that someone else made up.
    if (file->status().st_uid != geteuid() || (file->status().st_mode & (S_IWGRP | S_IWOTH)) != 0) return;
    SectionReader sections(file, seedOf(part));
    if (isSealed(path, file->status())) {
      sections.trustAllBlocks();
    } else {
      sections.checkAllBlocks();
    }
    read(sections);
    seal(path, file->status());
  } catch (const Error&) {
    unlink(path.c_str());
  }
}

void IndexCache::store(const std::string& part, const std::function<void(SectionWriter&)>& write) const {
  try {
    fs::create_directories(fs::path(folder_).parent_path());
    mkdir(folder_.c_str(), 0700);
    AtomicFile file(pathOf(part));
    SectionWriter sections(file.descriptor(), Storage::Mappable, seedOf(part));
    write(sections);
    sections.finish();
    file.commit();
    struct stat status {};
    if (fstat(file.descriptor(), &status) == 0) seal(pathOf(part), status);
    evict();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run builds it again.
  }
}

void IndexCache::evict() const {
  struct Entry {
    std::time_t used;
    std::uint64_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::uint64_t total = 0;
  for (const auto& file : fs::directory_iterator(folder_)) {
    if (file.path().extension() != ".index") continue;
    entries.push_back({lastUse(file.path()), file.file_size(), file.path()});
    total += entries.back().size;
  }
  // On a disk that is filling up, the cache yields: it takes at most half of the room that it could have.
  const std::uint64_t limit = std::min<std::uint64_t>(kMaxBytes, (total + fs::space(folder_).available) / 2);
  std::ranges::sort(entries, {}, &Entry::used);
  for (const Entry& entry : entries) {
    if (total <= limit) break;
    fs::remove(entry.path);
    fs::remove(sealOf(entry.path));
    total -= entry.size;
  }
}

}  // namespace gcdump
