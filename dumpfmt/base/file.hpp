// Descriptors, mapped input files, and output files that appear whole or not at all.
#pragma once

#include <sys/stat.h>

#include <memory>
#include <string>
#include <utility>

#include "dumpfmt/base/cursor.hpp"

namespace gcdump {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  bool isOpen() const { return number_ >= 0; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

/// Writes every byte or throws.
void writeAll(int descriptor, Bytes bytes);

/// A regular file, mapped read-only.
class MappedFile {
 public:
  static std::shared_ptr<const MappedFile> open(const std::string& path);
  MappedFile(int descriptor, std::string path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  Bytes bytes() const { return bytes_; }
  const std::string& path() const { return path_; }
  const struct stat& status() const { return status_; }
  /// Takes a part that was read out of resident memory. It stays readable.
  void release(Bytes part) const;

 private:
  std::string path_;
  struct stat status_ {};
  Bytes bytes_;
};

/// A file of mode 0600 that gets its name only on commit(), so that a failure leaves nothing behind.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  int descriptor() const { return file_.get(); }
  void write(Bytes bytes) const;
  /// Drops what has been written.
  void clear() const;
  /// Replaces any file of that name.
  void commit();

 private:
  std::string path_;
  std::string temporaryPath_;  ///< Empty while the file has no name at all.
  Descriptor file_;
};

}  // namespace gcdump
