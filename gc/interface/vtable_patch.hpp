// Hooks single virtual functions of an object whose class belongs to someone else.
#pragma once

#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace gcdump {

/// The slot of a virtual function. The member pointer holds its offset: on x64, plus one.
template <class Member>
std::size_t slotOf(Member member) {
  return std::bit_cast<std::array<std::uintptr_t, 2>>(member)[0] / sizeof(void*);
}

/// Gives an object a private copy of its vtable, so slots that we do not know keep working. Patches stack.
/// The patch must outlive every use of the object. Other threads may call it meanwhile, and meet each hook as
/// soon as it is set.
template <class Interface>
class VtablePatch {
 public:
  explicit VtablePatch(Interface& object) : object_(object), original_(vtable()) {
    copySlots(original_ - kPrefix);
    vtable() = slots_.data() + kPrefix;
  }
  VtablePatch(const VtablePatch&) = delete;
  VtablePatch& operator=(const VtablePatch&) = delete;
  ~VtablePatch() { remove(); }

  /// Gives the object its own vtable back, unless another patch lies on top. `forward` goes on working.
  void remove() {
    Vtable own = slots_.data() + kPrefix;
    vtable().compare_exchange_strong(own, original_);
  }

  /// `hook` is a function or a lambda without captures. It gets the object, then the member's arguments.
  template <class Result, class... Arguments>
  void replace(Result (Interface::*member)(Arguments...),
               std::type_identity_t<Result (*)(Interface*, Arguments...)> hook) {
    std::atomic_ref<const void*>(slots_[kPrefix + slotOf(member)]).store(reinterpret_cast<const void*>(hook));
  }

  /// Calls what the member was before this patch.
  template <class Result, class... Arguments>
  Result forward(Result (Interface::*member)(Arguments...),
                 std::type_identity_t<Arguments>... arguments) const {
    using Function = Result (*)(Interface*, Arguments...);
    return reinterpret_cast<Function>(const_cast<void*>(original_[slotOf(member)]))(&object_, arguments...);
  }

 private:
  using Vtable = const void* const*;

  /// The offset to the top and the type information lie before slot 0.
  static constexpr std::size_t kPrefix = 2;
  static constexpr std::size_t kCapacity = 256;

  std::atomic_ref<Vtable> vtable() const { return std::atomic_ref(*reinterpret_cast<Vtable*>(&object_)); }

  /// A vtable does not say how long it is, so this takes whatever readable memory follows it too, on purpose.
  [[gnu::no_sanitize_address]] void copySlots(const void* const* first) {
    const std::size_t count = std::min(slots_.size(), readableSlots(first));
    // Volatile, or the loop would become a call to memcpy, which is checked.
    const void* const volatile* source = first;
    for (std::size_t index = 0; index < count; ++index) slots_[index] = source[index];
  }

  /// Up to the end of the loaded segment. What lies in none is another patch.
  static std::size_t readableSlots(const void* first) {
    std::array<std::uintptr_t, 2> span = {reinterpret_cast<std::uintptr_t>(first), kCapacity * sizeof(void*)};
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t, void* state) {
          auto& found = *static_cast<decltype(span)*>(state);
          for (std::size_t index = 0; index < library->dlpi_phnum; ++index) {
            const auto& segment = library->dlpi_phdr[index];
            const std::uintptr_t offset = found[0] - (library->dlpi_addr + segment.p_vaddr);
            if (segment.p_type == PT_LOAD && offset < segment.p_memsz) found[1] = segment.p_memsz - offset;
          }
          return 0;
        },
        &span);
    return span[1] / sizeof(void*);
  }

  Interface& object_;
  Vtable original_;
  std::array<const void*, kCapacity> slots_{};
};

}  // namespace gcdump
