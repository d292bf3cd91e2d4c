// Writes small Windows minidumps. The numbers are those of Microsoft's documentation of minidumpapiset.h.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "dumpfmt/base/cursor.hpp"

namespace gcdump {

class MinidumpBuilder {
 public:
  static constexpr std::uint64_t kFullMemory = 0x2;
  static constexpr std::uint64_t kPrivateMemory = 0x200;
  static constexpr std::uint32_t kTime = 1'700'000'000;
  static constexpr std::uint32_t kModuleSize = 0x4000;

  std::uint16_t architecture = 9;
  std::uint32_t platform = 2;
  /// With kFullMemory the memory is in a Memory64ListStream, and otherwise in a MemoryListStream.
  std::uint64_t flags = kFullMemory;

  /// Its file version is 10.0.1226.42308.
  MinidumpBuilder& module(std::uint64_t base, const std::u16string& path) {
    const auto name = std::as_bytes(std::span(path));
    const std::uint32_t place = store(pack(sizeOf(asText(name))) + std::string(asText(name)) + pack(u'\0'));
    modules_.push_back(padded(
        pack(base, kModuleSize, 0U, kTime, place, 0xfeef04bdU, 0x10000U, 10U << 16, 1226U << 16 | 42308U),
        108));
    return *this;
  }

  /// The file of any such module. Its one section, at 0x1000, starts with a pointer to the section's end.
  static std::string moduleFile() {
    constexpr std::uint64_t kPreferredBase = 0x180000000;
    const std::string section = pack(kPreferredBase + 0x1200, 0x1000U, 10U, std::uint16_t{0xa000});
    const std::string sizes =
        padded(padded(pack(0x20bU), 24) + pack(kPreferredBase), 56) + pack(kModuleSize, 0x200U);
    const std::string optional = padded(padded(sizes, 152) + pack(0x1008U, 10U), 240);
    const std::string headers = padded("MZ", 0x3c) + pack(0x40U) + padded("PE", 6) +
                                pack(std::uint16_t{1}, kTime, 0ULL, 240U) + optional +
                                pack(0ULL, 0x200U, 0x1000U, 0x200U, 0x200U);
    return padded(headers, 0x200) + padded(section, 0x200);
  }

  /// Register n holds `first + n`, in the order of CONTEXT.
  MinidumpBuilder& thread(std::uint32_t id, std::uint64_t first) {
    std::string context(120, '\0');
    for (std::uint64_t number = 0; number < 17; ++number) context += pack(first + number);
    context = padded(context, 1232);
    threads_.push_back(padded(pack(id), 40) + pack(sizeOf(context), store(context)));
    return *this;
  }

  MinidumpBuilder& memory(std::uint64_t address, std::string content) {
    memory_.emplace_back(address, std::move(content));
    return *this;
  }

  /// Committed pages with one of the PAGE_ constants.
  MinidumpBuilder& protection(std::uint64_t address, std::uint64_t size, std::uint32_t protection) {
    protections_ += pack(address, address, protection, 0U, size, 0x1000U, protection, 0x20000U, 0U);
    return *this;
  }

  MinidumpBuilder& exception(std::uint32_t code) {
    streams_[6] = padded(pack(1U, 0U, code), 168);
    return *this;
  }

  /// Of process 42, which was a minute old. The memory comes last, as in a real one.
  std::string build() const {
    MinidumpBuilder dump = *this;
    dump.streams_[3] = listOf(threads_);
    dump.streams_[4] = listOf(modules_);
    dump.streams_[7] = padded(padded(pack(architecture), 20) + pack(platform), 56);
    dump.streams_[15] = pack(24U, 3U, 42U, kTime - 60, 0U, 0U);
    if (!protections_.empty()) dump.streams_[16] = pack(16U, 48U, protections_.size() / 48) + protections_;
    std::string directory;
    for (const auto& [type, content] : dump.streams_)
      directory += pack(type, sizeOf(content), dump.store(content));

    const bool isFull = (flags & kFullMemory) != 0;
    const std::uint32_t listSize = (isFull ? 16 : 4) + 16 * sizeOf(memory_);
    const std::uint32_t listPlace = sizeOf(dump.data_) + sizeOf(directory) + 24;
    // Windows leaves unused entries at the end of the directory.
    directory += pack(isFull ? 9U : 5U, listSize, listPlace) + pack(0U, 0U, 0U);
    const std::uint32_t start = listPlace + listSize;
    std::string list = isFull ? pack(memory_.size(), std::uint64_t{start}) : pack(sizeOf(memory_));
    std::string contents;
    for (const auto& [address, content] : memory_) {
      list +=
          pack(address) + (isFull ? pack(content.size()) : pack(sizeOf(content), start + sizeOf(contents)));
      contents += content;
    }
    const std::string header =
        "MDMP" + pack(0xa061a793U, sizeOf(directory) / 12, sizeOf(dump.data_), 0U, kTime, flags);
    return dump.data_.replace(0, header.size(), header) + directory + list + contents;
  }

 private:
  template <class... T>
  static std::string pack(const T&... values) {
    return (std::string(asText(std::as_bytes(std::span(&values, 1)))) + ...);
  }
  template <class T>
  static std::uint32_t sizeOf(const T& items) {
    return static_cast<std::uint32_t>(items.size());
  }
  static std::string padded(std::string text, std::size_t size) {
    return text.append(size - text.size(), '\0');
  }
  static std::string listOf(const std::vector<std::string>& entries) {
    std::string list = pack(sizeOf(entries));
    for (const std::string& entry : entries) list += entry;
    return list;
  }
  /// Returns its place in the file.
  std::uint32_t store(const std::string& content) {
    data_ += content;
    return sizeOf(data_) - sizeOf(content);
  }

  std::string data_ = std::string(32, '\0');  ///< Starts with room for the header.
  std::map<std::uint32_t, std::string> streams_;
  std::vector<std::string> modules_;
  std::vector<std::string> threads_;
  std::vector<std::pair<std::uint64_t, std::string>> memory_;
  std::string protections_;
};

}  // namespace gcdump
