#include "dumpfmt/capture/frames.hpp"

namespace gcdump {

FrameId FrameCatalog::idAt(Address returnAddress) {
  const auto [known, isNew] = byAddress_.try_emplace(returnAddress, kNone<FrameId>);
  if (!isNew) return known->second;
  // A call can be a method's last instruction.
  const Address methodDesc = types_.runtime().methodAt(returnAddress - 1);
  const MethodId method = methods_.idOf(methodDesc);
  if (!isSome(method)) return kNone<FrameId>;
  metadata::SourceLine source = lineOf(methodDesc, returnAddress);
  const auto [frame, isNewLine] = byLine_.try_emplace({method, source.line});
  if (isNewLine) frame->second = snapshot_.history.frames.add({method, std::move(source.file), source.line});
  return known->second = frame->second;
}

metadata::SourceLine FrameCatalog::lineOf(Address methodDesc, Address returnAddress) {
  const auto key = methods_.keyOf(methodDesc);
  if (!key || !key->module->peImage) return {};
  const auto [entry, isNew] = symbols_.try_emplace(key->module);
  if (isNew) entry->second = metadata::PortablePdb::find(*key->module->peImage, key->module->path);
  const auto offset = entry->second ? types_.runtime().ilOffsetAt(returnAddress) : std::nullopt;
  return offset ? entry->second->lineAt(key->token, *offset).value_or(metadata::SourceLine{})
                : metadata::SourceLine{};
}

}  // namespace gcdump
