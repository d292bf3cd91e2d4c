#include <fmt/core.h>

#include "analyzer/graph/retention_path.hpp"
#include "analyzer/shell/commands.hpp"
#include "analyzer/shell/statistics.hpp"

namespace gcdump {
namespace {

bool isDelegate(const Snapshot& snapshot, ObjectId object) {
  return snapshot.typeOf(object).kind == TypeKind::Delegate;
}

/// A multicast delegate has no method of its own, but an array of delegates, under a name that varies by
/// runtime.
std::vector<ObjectId> invocationsOf(const Snapshot& snapshot, ObjectId delegate) {
  if (snapshot.details.delegateMethods.find(delegate) != nullptr) return {delegate};
  for (const ObjectId list : snapshot.objects.targetsOf(delegate)) {
    if (snapshot.typeOf(list).kind != TypeKind::Array) continue;
    std::vector<ObjectId> listed;
    std::ranges::copy_if(snapshot.objects.targetsOf(list), std::back_inserter(listed),
                         [&](ObjectId entry) { return isDelegate(snapshot, entry); });
    // Delegates that were combined from one another share an array, and each uses only its first entries.
    const std::uint32_t* count = snapshot.details[FieldFact::Count].find(delegate);
    if (count != nullptr && *count < listed.size()) listed.resize(*count);
    if (!listed.empty()) return listed;
  }
  return {delegate};
}

/// A delegate to a static method is its own target.
ObjectId targetOf(const Snapshot& snapshot, ObjectId delegate) {
  ObjectId target = kNone<ObjectId>;
  snapshot.objects.visitReferences(delegate, [&](const Reference& reference) {
    const FieldId field = snapshot.fieldOf(delegate, reference);
    if (isSome(field) && snapshot.fields[field].name == "_target" && reference.target != delegate)
      target = reference.target;
    return true;
  });
  return target;
}

void runDumpDelegate(ShellSession& session, const ShellArguments& arguments) {
  const Snapshot& snapshot = session.heap().snapshot();
  session.require(Fact::Methods, "the methods of delegates");
  const ObjectId delegate = session.objectAt(arguments.operands.front());
  if (!isDelegate(snapshot, delegate)) {
    throw Error(fmt::format("that is a {}, not a delegate: use dumpobj", snapshot.typeOf(delegate).name));
  }
  Table table{{{"", "Target"}, {"", "Method"}, {"", "Target's type"}}};
  for (const ObjectId invocation : invocationsOf(snapshot, delegate)) {
    const MethodId* method = snapshot.details.delegateMethods.find(invocation);
    const ObjectId target = targetOf(snapshot, invocation);
    table.rows.push_back({isSome(target) ? paddedHex(snapshot.addressOf(target)) : "static",
                          methodName(snapshot, method != nullptr ? *method : kNone<MethodId>),
                          isSome(target) ? snapshot.typeOf(target).name : ""});
  }
  session.print(table);
}

}  // namespace

ShellCommand dumpDelegateCommand() {
  return {"dumpdelegate",
          "",
          "ADDRESS",
          1,
          1,
          "Show the methods that a delegate calls, and their targets",
          "dumpdelegate 7f12a4000028",
          {},
          runDumpDelegate};
}

}  // namespace gcdump
