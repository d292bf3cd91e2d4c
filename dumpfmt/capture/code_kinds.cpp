#include "dumpfmt/capture/code_kinds.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "dumpfmt/base/file.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxDepsBytes = 16 << 20;

/// Where the compiler wrote the PDB, up to the folder above the project's: "/src/shop/" of
/// "/src/shop/Api/obj/Release/Api.pdb". Empty if unknown, and for the root that all CI builds are mapped to.
std::string buildFolderOf(const LoadedModule& module) try {
  constexpr std::size_t kPathOffset = 24;
  if (!module.peImage) return "";
  std::string_view record = asText(module.peImage->debugData(metadata::PeImage::DebugEntry::CodeView));
  record.remove_prefix(std::min(record.size(), kPathOffset));
  std::string path(record.substr(0, record.find('\0')));
  std::ranges::replace(path, '\\', '/');
  const std::size_t output = path.rfind("/obj/");
  if (output == std::string::npos || output == 0 || path.starts_with("/_/")) return "";
  return path.substr(0, path.rfind('/', output - 1) + 1);
} catch (const Error&) {
  return "";
}

void readDeps(const std::string& path, std::map<std::string, CodeKind>& kinds) {
  const auto file = MappedFile::open(path);
  if (file->bytes().size() > kMaxDepsBytes) return;
  const auto deps = nlohmann::json::parse(asText(file->bytes()));
  for (const auto& target : deps.at("targets")) {
    for (const auto& library : target.items()) {
      const auto& type = deps.at("libraries").at(library.key()).at("type");
      if (!library.value().contains("runtime") || type == "reference") continue;
      const CodeKind kind = type == "project"   ? CodeKind::Program
                            : type == "package" ? CodeKind::Library
                                                : CodeKind::Runtime;
      for (const auto& asset : library.value().at("runtime").items()) {
        // A tool in the same folder may list as its project what the program has as a package.
        CodeKind& known =
            kinds.try_emplace(std::filesystem::path(asset.key()).filename(), kind).first->second;
        known = std::max(known, kind);
      }
    }
  }
}

}  // namespace

CodeKinds::CodeKinds(const std::deque<LoadedModule>& modules) {
  if (modules.empty()) return;
  hasPaths_ = !modules.front().path.empty();
  programsBuildFolder_ = buildFolderOf(modules.front());
}

const CodeKinds::KindsByFile& CodeKinds::declaredIn(const std::string& folder) {
  const auto [entry, isNew] = byFolder_.try_emplace(folder);
  try {
    if (!isNew) return entry->second;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().native().ends_with(".deps.json")) readDeps(file.path(), entry->second);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the other signs decide.
  }
  return entry->second;
}

CodeKind CodeKinds::of(const LoadedModule& module) {
  if (module.isDynamic) return CodeKind::Library;
  if (module.path.find("/shared/Microsoft.") != std::string::npos) return CodeKind::Runtime;
  const std::filesystem::path path = module.path;
  const KindsByFile& declared = declaredIn(path.parent_path());
  if (const auto found = declared.find(path.filename()); found != declared.end()) return found->second;
  const bool isBuiltAlongside =
      programsBuildFolder_.size() > 1 && buildFolderOf(module).starts_with(programsBuildFolder_);
  return isBuiltAlongside ? CodeKind::Program : CodeKind::Unknown;
}

}  // namespace gcdump
