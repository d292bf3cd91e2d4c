#include "dumpfmt/capture/heap_layout.hpp"

#include <array>

namespace gcdump {

RootKind rootKindOfHandle(std::uint32_t handleType) {
  constexpr std::array kKinds = {
      RootKind::WeakShortHandle,  RootKind::WeakLongHandle,  RootKind::StrongHandle,
      RootKind::PinnedHandle,     RootKind::WeakOtherHandle,  // Variable, which nothing creates.
      RootKind::RefCountedHandle, RootKind::DependentHandle, RootKind::AsyncPinnedHandle,
      RootKind::StrongHandle,  // Sized.
  };
  return handleType < kKinds.size() ? kKinds[handleType] : RootKind::WeakOtherHandle;
}

}  // namespace gcdump
