#include "dumpfmt/sources/core/windows_modules.hpp"

#include <algorithm>

#include "dumpfmt/metadata/pe_image.hpp"

namespace gcdump {
namespace {

using metadata::PeHeaders;

/// The places of the absolute addresses in a 64-bit image.
std::vector<std::uint32_t> readRelocations(Bytes table) {
  constexpr std::uint32_t kBlockHeaderSize = 8;
  constexpr int kWholeWord = 10;
  std::vector<std::uint32_t> places;
  for (Cursor blocks(table, "its relocations"); blocks.remaining() > 0;) {
    const auto [page, size] = blocks.read<std::array<std::uint32_t, 2>>();
    for (Cursor block(blocks.take(size - kBlockHeaderSize), "its relocations"); block.remaining() > 0;) {
      const auto entry = block.read<std::uint16_t>();
      if (entry >> 12 == kWholeWord) places.push_back(page + (entry & 0xfff));
    }
  }
  return places;
}

/// Empty unless `file` is the build that the dump lists, by the test that symbol servers use.
Column<std::byte> layOut(Bytes file, const FileMapping& module) try {
  const PeHeaders headers(file);
  if (headers.timeStamp != module.timeStamp || headers.imageSize != module.end - module.start) return {};
  Column<std::byte> image(headers.imageSize);
  const auto place = [&](std::uint32_t rva, Bytes bytes) {
    Cursor(image.span(), "the image").seek(rva).take(bytes.size());
    std::ranges::copy(bytes, image.data() + rva);
  };
  place(0, Cursor(file, "the file").take(headers.headersSize));
  for (const PeHeaders::Section& section : headers.sections)
    place(section.rva, Cursor(file, "the file").seek(section.fileOffset).take(section.fileSize));
  Cursor content(image.span(), "the image");
  for (const std::uint32_t rva :
       readRelocations(content.seek(headers.relocations.rva).take(headers.relocations.size))) {
    const Address moved = module.start + (content.seek(rva).read<std::uint64_t>() - headers.preferredBase);
    place(rva, std::as_bytes(std::span(&moved, 1)));
  }
  return image;
} catch (const Error&) {
  return {};
}

Column<std::byte> layOutFrom(const std::vector<std::string>& folders, const FileMapping& module) {
  for (const std::string& folder : folders) {
    const auto file = mapIfPresent(folder + "/" + std::string(module.fileName()));
    if (!file) continue;
    if (Column<std::byte> image = layOut(file->bytes(), module); !image.empty()) return image;
  }
  return {};
}

}  // namespace

AssemblyFiles findWindowsModules(const ProcessImage& dump, const LoadedRuntime& loaded,
                                 const std::vector<std::string>& folders) {
  if (!dump.lacksModules) return {};
  // A damaged dump may list one module any number of times.
  std::uint64_t allowance = std::uint64_t{4} << 30;
  // Without its header, only its place tells an assembly from a part of Windows.
  const FileMapping* program = dump.findMapping(dump.command);
  const auto isBesideAssemblies = [&](const FileMapping& module) {
    return module.folder() == loaded.image.folder() ||
           (program != nullptr && module.folder() == program->folder());
  };
  AssemblyFiles found;
  for (const FileMapping& module : dump.mappings) {
    const std::uint64_t size = module.end - module.start;
    if (size > allowance) continue;
    if (Column<std::byte> image = layOutFrom(folders, module); !image.empty()) {
      allowance -= size;
      found.ranges.push_back({module.start, found.images.emplace_back(std::move(image)).span()});
    } else if (module.path.ends_with(".dll") && isBesideAssemblies(module)) {
      found.missing.emplace_back(module.fileName());
    }
  }
  return found;
}

}  // namespace gcdump
