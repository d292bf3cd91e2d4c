#include "dumpfmt/sources/packed/unpacking.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <vector>

#include "dumpfmt/base/interruption.hpp"
#include "dumpfmt/sources/packed/archive_reader.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kBufferBytes = 256 << 10;

/// Counts all that is read, wanted or not, so that no input takes longer than its limit allows.
class Allowance {
 public:
  explicit Allowance(std::uint64_t bytes) : limit_(bytes) {}

  void spend(std::uint64_t bytes) {
    if (bytes > limit_ - spent_) {
      throw Error(
          fmt::format("it comes to more than {} MB, which is the limit. Save the dump to a plain file first",
                      limit_ >> 20));
    }
    spent_ += bytes;
  }

 private:
  std::uint64_t limit_;
  std::uint64_t spent_ = 0;
};

/// An archive's members piece by piece, within an allowance.
class Members {
 public:
  Members(Bytes file, std::uint64_t mostBytes) : reader_(file), allowance_(mostBytes) {}

  /// None in a file that is not packed.
  std::optional<ArchiveMember> next() {
    // About what it costs to begin a member, so that a million empty ones are not free.
    constexpr std::uint64_t kBytesPerMember = 16 << 10;
    while (hasRest_ && !read().empty()) {
    }
    std::optional<ArchiveMember> member = reader_.next();
    if (!member || reader_.isPlain()) return std::nullopt;
    allowance_.spend(kBytesPerMember);
    hasRest_ = true;
    return member;
  }

  /// Empty at the member's end. Valid until the next call.
  Bytes read() {
    const Bytes piece = reader_.read(buffer_);
    allowance_.spend(piece.size());
    hasRest_ = !piece.empty();
    return piece;
  }

  /// Also writes out the zeros at the end of a sparse member, which libarchive leaves to its caller.
  std::shared_ptr<const MappedFile> save(const ArchiveMember& member, Bytes start, const MappedFile& file) {
    ScratchFile content;
    for (Bytes piece = start; !piece.empty(); piece = read()) content.append(piece);
    const std::uint64_t size = std::max(content.size(), member.size.value_or(0));
    allowance_.spend(size - content.size());
    return content.map(size, file.path(), member.modified.value_or(file.status().st_mtim));
  }

  bool isPlain() const { return reader_.isPlain(); }

 private:
  ArchiveReader reader_;
  Allowance allowance_;
  std::vector<std::byte> buffer_ = std::vector<std::byte>(kBufferBytes);
  bool hasRest_ = false;
};

std::shared_ptr<const MappedFile> readStream(int stream, const std::string& path) {
  if (isatty(stream) != 0) throw Error("it is a terminal. Pipe a dump into gcdump, or name a file");
  ScratchFile content;
  Allowance allowance(kMostUnpackedBytes);
  std::vector<std::byte> buffer(kBufferBytes);
  while (const ssize_t size = uninterrupted([&] { return read(stream, buffer.data(), buffer.size()); })) {
    if (size < 0) throw Error(std::generic_category().message(errno));
    allowance.spend(size);
    content.append(std::span(buffer).first(size));
  }
  return content.map(content.size(), path);
}

}  // namespace

bool isStream(const std::string& path) {
  // A named pipe is in its folder's file system. Opening one might wait for ever.
  struct statfs system {};
  return path == "-" || (statfs(path.c_str(), &system) == 0 && system.f_type == PIPEFS_MAGIC);
}

std::shared_ptr<const MappedFile> openInput(const std::string& path) {
  if (!isStream(path)) return MappedFile::open(path);
  static std::mutex guard;
  static std::map<std::string, std::shared_ptr<const MappedFile>> delivered;
  const std::lock_guard lock(guard);
  if (const auto found = delivered.find(path); found != delivered.end()) return found->second;
  const std::string name = path == "-" ? "standard input" : path;
  try {
    const Descriptor stream(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status {};
    const bool isFile = fstat(stream.get(), &status) == 0 && S_ISREG(status.st_mode);
    auto file =
        isFile ? std::make_shared<const MappedFile>(stream.get(), name) : readStream(stream.get(), name);
    return delivered[path] = std::move(file);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", name, error.what()));
  }
}

std::shared_ptr<const MappedFile> unpackDump(const MappedFile& file, DumpTest isDump,
                                             std::uint64_t mostBytes) {
  if (file.bytes().empty()) return nullptr;
  Members members(file.bytes(), mostBytes);
  std::shared_ptr<const MappedFile> dump;
  std::string name;
  while (const std::optional<ArchiveMember> member = members.next()) {
    const Bytes start = members.read();
    if (!isDump(start)) {
      if (member->name.empty()) break;
      continue;
    }
    if (dump) {
      throw Error(
          fmt::format("it holds several dumps, such as {} and {}. Unpack it, and name the ones to read", name,
                      member->name));
    }
    dump = members.save(*member, start, file);
    name = member->name;
  }
  file.release(file.bytes());
  if (!dump && !members.isPlain()) {
    throw Error(
        "it unpacks, but to no .dump, core, minidump or .gcdump. A dump that was compressed before it went "
        "into "
        "an archive must be taken out first");
  }
  return dump;
}

bool holdsPackedDump(Bytes file, DumpTest isDump) try {
  Members members(file, 64 << 20);
  while (const std::optional<ArchiveMember> member = members.next()) {
    if (isDump(members.read())) return true;
    if (member->name.empty()) break;
  }
  return false;
} catch (const Error&) {
  return false;
}

}  // namespace gcdump
