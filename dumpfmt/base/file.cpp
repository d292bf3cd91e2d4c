#include "dumpfmt/base/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "dumpfmt/base/interruption.hpp"

namespace gcdump {
namespace {

std::string folderOf(const std::string& path) {
  const auto slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash + 1);
}

Descriptor createBeside(const std::string& path, std::string& createdPath) {
  std::string pattern = path + ".partial-XXXXXX";
  Descriptor file(mkostemp(pattern.data(), O_CLOEXEC));
  if (!file.isOpen()) throwSystemError("cannot create " + path);
  createdPath = pattern;
  return file;
}

}  // namespace

Descriptor::~Descriptor() {
  if (isOpen()) close(number_);
}

void writeAll(int descriptor, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t written = uninterrupted([&] { return ::write(descriptor, bytes.data(), bytes.size()); });
    if (written < 0) throwSystemError("cannot write the file");
    bytes = bytes.subspan(written);
  }
}

std::shared_ptr<const MappedFile> MappedFile::open(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for ever.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.isOpen()) throwSystemError("cannot open " + path);
  return std::make_shared<const MappedFile>(file.get(), path);
}

MappedFile::MappedFile(int descriptor, std::string path) : path_(std::move(path)) {
  if (fstat(descriptor, &status_) != 0) throwSystemError("cannot read " + path_);
  if (S_ISDIR(status_.st_mode)) throw Error(path_ + " is a folder, not a file");
  if (!S_ISREG(status_.st_mode)) throw Error(path_ + " is not a regular file; save it to one first");
  if (status_.st_size == 0) return;
  const void* mapping = mmap(nullptr, status_.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (mapping == MAP_FAILED) throwSystemError("cannot map " + path_);
  bytes_ = {static_cast<const std::byte*>(mapping), static_cast<std::size_t>(status_.st_size)};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

void MappedFile::release(Bytes part) const {
  const std::size_t intoPage = (part.data() - bytes_.data()) % getpagesize();
  madvise(const_cast<std::byte*>(part.data() - intoPage), part.size() + intoPage, MADV_DONTNEED);
}

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  struct stat existing {};
  if (stat(path_.c_str(), &existing) == 0 && !S_ISREG(existing.st_mode)) {
    throw Error("cannot create " + path_ + ": it exists and is not a regular file");
  }
  // A file without a name vanishes even when we are killed. Network file systems and older container file
  // systems cannot create one, so there it loses its name at once.
  file_ = Descriptor(::open(folderOf(path_).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (file_.isOpen()) return;
  file_ = createBeside(path_, temporaryPath_);
  unlink(std::exchange(temporaryPath_, "").c_str());
}

AtomicFile::~AtomicFile() {
  if (!temporaryPath_.empty()) unlink(temporaryPath_.c_str());
}

void AtomicFile::write(Bytes bytes) const {
  writeAll(file_.get(), bytes);
}

void AtomicFile::clear() const {
  if (ftruncate(file_.get(), 0) != 0 || lseek(file_.get(), 0, SEEK_SET) != 0)
    throwSystemError("cannot write " + path_);
}

void AtomicFile::commit() {
  const std::string self = "/proc/self/fd/" + std::to_string(file_.get());
  const auto linkAs = [&](const std::string& name) {
    return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  if (linkAs(path_)) return;
  // Only rename() replaces a file, and only a copy gives a name to one that has lost its own.
  const std::string beside = path_ + ".partial-" + std::to_string(syscall(SYS_gettid));
  if (errno == EEXIST && linkAs(beside)) {
    temporaryPath_ = beside;
  } else {
    writeAll(createBeside(path_, temporaryPath_).get(), MappedFile(file_.get(), path_).bytes());
  }
  if (std::rename(temporaryPath_.c_str(), path_.c_str()) != 0) throwSystemError("cannot create " + path_);
  temporaryPath_.clear();
}

}  // namespace gcdump
