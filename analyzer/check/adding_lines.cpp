#include "analyzer/check/adding_lines.hpp"

#include <fmt/format.h>

#include "analyzer/graph/type_traits.hpp"
#include "analyzer/text/source_names.hpp"
#include "analyzer/text/type_names.hpp"
#include "dumpfmt/base/file.hpp"
#include "dumpfmt/metadata/definitions.hpp"
#include "dumpfmt/metadata/il.hpp"
#include "dumpfmt/metadata/portable_pdb.hpp"

namespace gcdump {
namespace {

using metadata::Op;
using metadata::Token;

constexpr std::size_t kMaxLines = 3;
constexpr std::uint32_t kMaxBodyBytes = 1 << 20;
constexpr auto kLoadFunction = static_cast<Op>(0xfe06);
constexpr metadata::Attribute kTypeFields{metadata::Table::TypeDef, 4};

bool adds(std::string_view method) {
  return std::ranges::any_of(std::array{"Add*", "TryAdd", "GetOrAdd", "set_Item", "Insert*", "Enqueue",
                                        "Push*", "Append*", "Combine"},
                             [&](const char* glob) { return matchesGlob(glob, method); });
}

class AssemblyReader {
 public:
  explicit AssemblyReader(const std::string& path)
      : file_(MappedFile::open(path)),
        image_([bytes = file_->bytes()](std::uint64_t offset, std::uint64_t size) {
          offset = std::min<std::uint64_t>(offset, bytes.size());
          return bytes.subspan(offset, std::min(size, bytes.size() - offset));
        }),
        definitions_(image_.metadata()),
        pdb_(metadata::PortablePdb::find(image_, path)) {}

  void search(const Finding& finding, std::vector<Origin>& found) const {
    const bool goesByCallback = finding.isRegistration && !finding.callback.empty();
    const std::string wanted = withoutTypeArguments(goesByCallback ? finding.callback : finding.holder);
    for (std::uint32_t row = 1; pdb_ && row <= definitions_.rowCount(metadata::Table::MethodDef); ++row) {
      const Token method = metadata::makeToken(metadata::Table::MethodDef, row);
      const std::uint32_t rva = definitions_.value(method, metadata::kMethodRva);
      if (rva == 0) continue;
      std::optional<std::uint32_t> loadedAt;
      for (Cursor code(metadata::readMethodBody(image_.at(rva, kMaxBodyBytes)).code, "IL");
           code.remaining() > 0;) {
        const auto offset = static_cast<std::uint32_t>(code.offset());
        const metadata::Instruction instruction = metadata::readInstruction(code);
        const auto token = static_cast<Token>(instruction.operand);
        const bool isCall = instruction.op == Op::Call || instruction.op == Op::Callvirt;
        if (goesByCallback) {
          if (instruction.op == kLoadFunction && nameOfMethod(token) == wanted) note(method, offset, found);
        } else if (instruction.op == Op::Ldfld || instruction.op == Op::Ldsfld || isCall) {
          if (loads(token, wanted)) loadedAt = offset;
          if (isCall && loadedAt && adds(plainName(token)) &&
              lineAt(method, *loadedAt) == lineAt(method, offset))
            note(method, offset, found);
        }
      }
    }
  }

 private:
  std::string_view plainName(Token member) const {
    if (metadata::tableOf(member) == metadata::Table::MethodSpec)
      member = definitions_.value(member, metadata::kMethodSpecMethod);
    const metadata::Table table = metadata::tableOf(member);
    return definitions_.text(member, table == metadata::Table::Field       ? metadata::kFieldName
                                     : table == metadata::Table::MethodDef ? metadata::kMethodName
                                                                           : metadata::kMemberRefName);
  }

  std::string nameOfType(Token type) const {
    std::vector<std::string> names = definitions_.nestedNames(type);
    for (std::string& name : names) name.resize(std::min(name.size(), name.find('`')));
    return fmt::format("{}", fmt::join(names, "."));
  }

  std::string nameOfMethod(Token method) const {
    if (metadata::tableOf(method) != metadata::Table::MethodDef) return "";
    return sourceMethodName(nameOfType(definitions_.ownerOf(method)), plainName(method));
  }

  /// Whether the token is the holder's field or getter. A member of a generic class is known by its name
  /// alone.
  bool loads(Token member, std::string_view holder) const {
    std::string_view name = plainName(member);
    if (name.starts_with("get_")) name.remove_prefix(4);
    const std::size_t dot = holder.rfind('.');
    if (dot == std::string_view::npos || name.find(holder.substr(dot + 1)) == std::string_view::npos ||
        sourceFieldName(name) != holder.substr(dot + 1))
      return false;
    Token owner = definitions_.value(member, metadata::kMemberRefParent);
    if (metadata::tableOf(member) == metadata::Table::MethodDef) owner = definitions_.ownerOf(member);
    for (std::uint32_t row = 1; metadata::tableOf(member) == metadata::Table::Field &&
                                row <= definitions_.rowCount(metadata::Table::TypeDef);
         ++row) {
      const Token type = metadata::makeToken(metadata::Table::TypeDef, row);
      if (definitions_.value(type, kTypeFields) <= member) owner = type;
    }
    return metadata::tableOf(owner) == metadata::Table::TypeSpec ||
           nameOfType(owner) == holder.substr(0, dot);
  }

  std::uint32_t lineAt(Token method, std::uint32_t offset) const {
    return pdb_->lineAt(method, offset).value_or(metadata::SourceLine{}).line;
  }

  void note(Token method, std::uint32_t offset, std::vector<Origin>& found) const {
    const std::optional<metadata::SourceLine> place = pdb_->lineAt(method, offset);
    if (!place || found.size() == kMaxLines || isRemoval(method, offset)) return;
    if (found.empty() || found.back().line != place->line || found.back().file != place->file)
      found.push_back({nameOfMethod(method), place->file, place->line, true});
  }

  /// Whether the first call from that offset on unsubscribes, as in `Changed -= OnChanged`.
  bool isRemoval(Token method, std::uint32_t offset) const {
    const std::uint32_t rva = definitions_.value(method, metadata::kMethodRva);
    Cursor code(metadata::readMethodBody(image_.at(rva, kMaxBodyBytes)).code, "IL");
    for (code.seek(offset); code.remaining() > 0;) {
      const metadata::Instruction instruction = metadata::readInstruction(code);
      if (instruction.op != Op::Call && instruction.op != Op::Callvirt) continue;
      const std::string_view name = plainName(static_cast<Token>(instruction.operand));
      return name.starts_with("remove_") || name == "Remove";
    }
    return false;
  }

  std::shared_ptr<const MappedFile> file_;
  metadata::PeImage image_;
  metadata::Definitions definitions_;
  std::optional<metadata::PortablePdb> pdb_;
};

}  // namespace

std::vector<Origin> linesThatAdd(const Finding& finding, const Heap& heap, const std::string& folder) {
  std::vector<Origin> found;
  for (const ModuleId module : heap.snapshot().modules.ids()) {
    if (folder.empty() || heap.traits().kindOf(module) != CodeKind::Program) continue;
    try {
      AssemblyReader(folder + "/" + heap.snapshot().modules[module].assembly + ".dll").search(finding, found);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the finding stands without its line.
    }
  }
  return found;
}

}  // namespace gcdump
