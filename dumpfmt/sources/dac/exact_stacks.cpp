#include "dumpfmt/sources/dac/exact_stacks.hpp"

namespace gcdump {
namespace {

/// The DAC crashes on the stack of some threads that are throwing an exception, as many are when memory has
/// run out. That takes no time, but a hang takes the whole limit, so the DAC is not asked again after this
/// long.
constexpr std::chrono::seconds kPatienceWithFailures{20};

Address askMethodOf(Dac& dac, const sos::StackReference& reference) {
  if (reference.sourceKind > sos::StackReference::kFromFrame) return {};
  const bool isCode = reference.sourceKind == sos::StackReference::kFromCode;
  return dac.get<Address>(isCode ? sos::kMethodAtCode : sos::kMethodOfFrame, reference.source)
      .value_or(Address{});
}

/// A last entry without a thread says that some frames could not be read.
std::vector<StackRoot> askStack(Dac& dac, const RuntimeThread& thread) {
  const auto enumerator = dac.get<void*>(sos::kStackReferences, thread.thread.osId);
  if (!enumerator) return {StackRoot{}};
  void* errors = nullptr;
  sos::invoke(*enumerator, sos::kAddReference);
  std::vector<StackRoot> roots;
  for (const auto& reference : Dac::drain<sos::StackReference>(*enumerator)) {
    if (reference.object == Address{}) continue;
    roots.push_back({.object = reference.object,
                     .slot = reference.slot,
                     .thread = thread.address,
                     .methodDesc = askMethodOf(dac, reference),
                     .isInterior = (reference.flags & sos::StackReference::kInterior) != 0,
                     .isPinned = (reference.flags & sos::StackReference::kPinned) != 0});
  }
  if (sos::invoke(*enumerator, sos::kEnumStackErrors, &errors) >= 0 &&
      !Dac::drain<sos::StackError>(errors).empty()) {
    roots.emplace_back();
  }
  sos::invoke(*enumerator, sos::kRelease);
  return roots;
}

}  // namespace

bool ExactStacks::addRoots(const RuntimeThread& thread, std::vector<StackRoot>& roots) {
  // One that cannot even start will not do so for the next thread.
  if (wasted_ >= kPatienceWithFailures || (!hasStarted_ && !failure_.empty())) return false;
  const auto start = std::chrono::steady_clock::now();
  try {
    hasStarted_ = hasStarted_ || dac_.ask([](Dac&) { return true; });
    std::vector<StackRoot> found = dac_.ask([thread](Dac& child) { return askStack(child, thread); });
    const bool isWhole = found.empty() || found.back().thread != Address{};
    roots.insert(roots.end(), found.begin(), isWhole ? found.end() : found.end() - 1);
    return isWhole;
  } catch (const Error& error) {
    wasted_ += std::chrono::steady_clock::now() - start;
    failure_ = error.what();
    return false;
  }
}

}  // namespace gcdump
