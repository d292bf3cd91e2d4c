#include "dumpfmt/sources/core/assembly_files.hpp"

#include <algorithm>
#include <map>

#include "dumpfmt/metadata/pe_image.hpp"
#include "dumpfmt/sources/core/windows_modules.hpp"

namespace gcdump {
namespace {

using Mappings = std::vector<FileMapping>;
using File = std::shared_ptr<const MappedFile>;

struct Candidate {
  const Mappings* mappings = nullptr;
  File file;
  bool isConfirmed = false;
};

/// The runtime keeps the address and size of each assembly's metadata side by side. Nearly any change to an
/// assembly moves one of them, so finding that pair in the core shows that a file is the one that was loaded.
struct MetadataMark {
  std::uint32_t size = 0;
  Candidate* candidate = nullptr;
};

/// Empty for a file that is no assembly.
Bytes metadataOfFile(Bytes file) try {
  const auto read = [file](std::uint64_t offset, std::uint64_t size) {
    const Bytes rest = file.subspan(std::min<std::uint64_t>(offset, file.size()));
    return rest.first(std::min<std::uint64_t>(size, rest.size()));
  };
  return metadata::PeImage(read).metadata();
} catch (const Error&) {
  return {};
}

std::multimap<Address, MetadataMark> expectedMarks(std::vector<Candidate>& candidates) {
  std::multimap<Address, MetadataMark> marks;
  for (Candidate& candidate : candidates) {
    const Bytes metadata = metadataOfFile(candidate.file->bytes());
    if (metadata.empty()) continue;
    const std::uint64_t offset = metadata.data() - candidate.file->bytes().data();
    for (const FileMapping& mapping : *candidate.mappings) {
      if (offset - mapping.offset >= mapping.end - mapping.start) continue;
      marks.insert({mapping.start + (offset - mapping.offset),
                    {static_cast<std::uint32_t>(metadata.size()), &candidate}});
    }
  }
  return marks;
}

void confirm(const ProcessImage& core, std::vector<Candidate>& candidates) {
  std::multimap<Address, MetadataMark> marks = expectedMarks(candidates);
  for (const ImageSegment& segment : core.segments) {
    if (!segment.isWritable) continue;
    for (Cursor cursor(segment.bytes, "memory");
         !marks.empty() && cursor.remaining() >= 2 * sizeof(Address);) {
      const auto word = cursor.read<Address>();
      if (word < marks.begin()->first || word > marks.rbegin()->first) continue;
      const auto size = Cursor(cursor).read<std::uint32_t>();
      const auto [first, last] = marks.equal_range(word);
      const auto found =
          std::find_if(first, last, [&](const auto& mark) { return mark.second.size == size; });
      if (found == last) continue;
      Candidate* confirmed = found->second.candidate;
      confirmed->isConfirmed = true;
      std::erase_if(marks,
                    [&](const auto& mark) { return mark.second.candidate->mappings == confirmed->mappings; });
    }
  }
}

void addFile(const File& file, const Mappings& mappings, AssemblyFiles& found) {
  for (const FileMapping& mapping : mappings) {
    if (mapping.offset >= file->bytes().size()) continue;
    const Bytes rest = file->bytes().subspan(mapping.offset);
    found.ranges.push_back(
        {mapping.start, rest.first(std::min<std::size_t>(rest.size(), mapping.end - mapping.start))});
  }
  found.files.push_back(file);
}

File findIn(const std::vector<std::string>& folders, std::string_view name) {
  for (const std::string& folder : folders) {
    if (File file = mapIfPresent(folder + "/" + std::string(name))) return file;
  }
  return nullptr;
}

bool holdsHeader(const ProcessImage& core, const Mappings& mappings) {
  return std::ranges::any_of(mappings, [&](const FileMapping& mapping) {
    return mapping.offset == 0 && !core.memory.from(mapping.start).empty();
  });
}

}  // namespace

AssemblyFiles findAssemblies(const ProcessImage& core, const LoadedRuntime& loaded,
                             const std::vector<std::string>& runtimeFolders,
                             const std::vector<std::string>& folders) {
  // A minidump lists modules as they were loaded, not as they are in their files.
  if (core.target.os == Os::Windows) return findWindowsModules(core, loaded, folders);
  std::map<std::string_view, Mappings> assemblies;
  for (const FileMapping& mapping : core.mappings) {
    if (mapping.path.ends_with(".dll")) assemblies[mapping.path].push_back(mapping);
  }
  // A self-contained application may have trimmed or recompiled the assemblies beside its runtime.
  const bool isSharedRuntime = !versionInRuntimePath(loaded.image.path).empty();

  AssemblyFiles found;
  std::vector<Candidate> candidates;
  std::map<const Mappings*, std::string_view> wanted;
  for (const auto& [path, mappings] : assemblies) {
    const std::string_view name = mappings.front().fileName();
    const File ownFile = findIn(runtimeFolders, name);
    if (ownFile && isSharedRuntime && mappings.front().folder() == loaded.image.folder()) {
      addFile(ownFile, mappings, found);
    } else if (!holdsHeader(core, mappings)) {
      wanted[&mappings] = name;
      for (const File& file : {findIn(folders, name), ownFile, mapIfPresent(std::string(path))}) {
        if (file) candidates.push_back({&mappings, file});
      }
    }
  }
  confirm(core, candidates);
  for (const Candidate& candidate : candidates) {
    if (candidate.isConfirmed && wanted.erase(candidate.mappings) > 0)
      addFile(candidate.file, *candidate.mappings, found);
  }
  for (const auto& [mappings, name] : wanted) found.missing.emplace_back(name);
  std::ranges::sort(found.missing);
  found.missing.erase(std::unique(found.missing.begin(), found.missing.end()), found.missing.end());
  return found;
}

}  // namespace gcdump
