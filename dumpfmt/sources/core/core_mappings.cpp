#include "dumpfmt/sources/core/core_mappings.hpp"

#include <algorithm>

namespace gcdump {

namespace {

/// By stack pointer, the end of each stack that must be named. It starts where the memory around it does.
std::map<Address, Address> stackEndsByPointer(const ProcessImage& core) {
  constexpr std::uint64_t kPageSize = 4096;
  std::map<Address, Address> ends;
  for (const auto& [id, thread] : core.threads) {
    // Linux joins a thread's stack with the mapping above it. Only on x64 with glibc can its end be found
    // later.
    if (core.target.os == Os::Windows || id == core.pid) {
      ends[thread.stackPointer] = Address{UINT64_MAX};
    } else if (core.target != kLinuxX64) {
      ends[thread.stackPointer] = Address{raw(thread.stackPointer) | (kPageSize - 1)} + 1;
    }
  }
  return ends;
}

/// A name that starts with a slash tells a file from other memory.
std::string nameOf(const FileMapping& file) {
  return file.path.starts_with('/') ? file.path : "/" + file.path;
}

}  // namespace

std::vector<Mapping> mappingsOf(const ProcessImage& core) {
  const std::map<Address, Address> stacks = stackEndsByPointer(core);
  std::vector<Mapping> mappings;
  for (const ImageSegment& segment : core.segments) {
    // A minidump that does not tell protections has both set everywhere.
    const bool isCode = segment.isExecutable && !(core.target.os == Os::Windows && segment.isWritable);
    const std::string permissions{'r', segment.isWritable ? 'w' : '-', isCode ? 'x' : '-', 'p'};
    const Address end = segment.address + segment.bytes.size();
    Address next = segment.address;
    const auto addUpTo = [&](Address stop, const std::string& name) {
      if (next < stop) mappings.push_back({raw(std::exchange(next, stop)), raw(stop), permissions, name});
    };
    const auto addAnonymousUpTo = [&](Address stop) {
      const auto stack = stacks.lower_bound(next);
      if (stack != stacks.end() && stack->first < stop) addUpTo(std::min(stack->second, stop), "[stack]");
      addUpTo(stop, "");
    };
    auto file = std::ranges::upper_bound(core.mappings, next, {}, &FileMapping::start);
    if (file != core.mappings.begin()) --file;
    for (; file != core.mappings.end() && file->start < end; ++file) {
      addAnonymousUpTo(file->start);
      addUpTo(std::min(file->end, end), nameOf(*file));
    }
    addAnonymousUpTo(end);
  }
  std::ranges::sort(mappings, {}, &Mapping::start);

  // The runtime's shared mapping is mostly reserved, and what it has committed is in the core.
  const std::size_t held = mappings.size();
  std::size_t index = 0;
  for (const FileMapping& file : core.mappings) {
    if (file.path.starts_with("/memfd:")) continue;
    std::uint64_t next = raw(file.start);
    const auto addUpTo = [&](std::uint64_t stop) {
      if (next < stop) mappings.push_back({next, stop, "r--p", nameOf(file)});
    };
    for (; index < held && mappings[index].start < raw(file.end); ++index) {
      addUpTo(mappings[index].start);
      next = std::max(next, mappings[index].end);
    }
    addUpTo(raw(file.end));
  }
  std::ranges::sort(mappings, {}, &Mapping::start);
  return mappings;
}

}  // namespace gcdump
