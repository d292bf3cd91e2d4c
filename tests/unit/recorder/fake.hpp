// Stand-ins for the runtime's interfaces, in which a test sets only the slots that it needs.
#pragma once

#include <array>
#include <stdexcept>

#include "gc/interface/interface.hpp"
#include "gc/interface/vtable_patch.hpp"

namespace gcdump {

template <class Interface, class State>
class Fake {
 public:
  Fake() {
    slots_.fill(
        reinterpret_cast<const void*>(+[] { throw std::logic_error("a slot was called unexpectedly"); }));
  }

  Interface& operator*() { return *reinterpret_cast<Interface*>(this); }
  Interface* operator->() { return &**this; }

  /// `body` is a lambda without captures. It gets the state, then the member's arguments.
  template <class Body, class Result, class... Arguments>
  void on(Result (Interface::*member)(Arguments...), Body) {
    slots_[kPrefix + slotOf(member)] = reinterpret_cast<const void*>(
        +[](Fake* self, Arguments... arguments) -> Result { return Body()(*self->state, arguments...); });
  }

 private:
  static constexpr std::size_t kPrefix = 2;

  [[maybe_unused]] const void* vtable_ = &slots_[kPrefix];
  std::array<const void*, 256> slots_;

 public:
  State* state = nullptr;
};

}  // namespace gcdump
