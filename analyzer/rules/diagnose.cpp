#include "analyzer/rules/diagnose.hpp"

#include "analyzer/growth/growth.hpp"

namespace gcdump {

Diagnosis diagnose(const Series& series) {
  Diagnosis diagnosis{.warnings = series.warnings};
  for (Growth& growth : findGrowth(series)) diagnosis.findings.push_back(std::move(growth.finding));
  sortFindings(diagnosis.findings);
  return diagnosis;
}

}  // namespace gcdump
