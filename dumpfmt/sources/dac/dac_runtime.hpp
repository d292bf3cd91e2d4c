// Types, fields, statics and methods from the DAC, for runtimes that do not describe themselves.
#pragma once

#include <map>
#include <unordered_map>

#include "dumpfmt/sources/dac/dac_process.hpp"
#include "dumpfmt/sources/dac/type_questions.hpp"

namespace gcdump {

class DacRuntime final : public Runtime {
 public:
  DacRuntime(DacProcess& dac, const Memory& memory, int major);

  /// A Runtime never throws, so once the DAC has failed it answers with nothing. This throws that Error.
  void throwIfFailed() const;

  std::vector<RuntimeModule> modules() override { return modules_; }
  std::vector<RuntimeThread> threads() override { return threads_; }
  std::vector<Address> typesOf(Address module) override { return typesByModule_[module]; }
  std::optional<RuntimeType> type(Address handle) override;
  std::vector<RuntimeField> fieldsOf(Address methodTable) override;
  Address staticBase(Address methodTable) override { return describe(methodTable).staticBase; }
  Address threadStaticBase(Address methodTable, Address thread) override;
  Address threadStorageSlot(Address thread) override;
  std::optional<RuntimeMethod> method(Address methodDesc) override;
  Address methodAt(Address code) override;
  CodeRange nativeCode(Address methodTable, std::uint32_t token) override;

 private:
  template <class Question>
  auto ask(const Question& question);
  void addModule(const DacModule& module);
  const DacType& describe(Address methodTable);
  std::optional<RuntimeType> describeTypeDesc(Address typeDesc) const;

  DacProcess& dac_;
  const Memory& memory_;
  int major_;
  std::string failure_;
  std::vector<RuntimeModule> modules_;
  std::vector<RuntimeThread> threads_;
  std::unordered_map<Address, std::vector<Address>> typesByModule_;
  std::unordered_map<Address, DacType> types_;
  /// By MethodTable, then by thread.
  std::unordered_map<Address, std::map<Address, Address>> threadStaticBases_;
};

}  // namespace gcdump
