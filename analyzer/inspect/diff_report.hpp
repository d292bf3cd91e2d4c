// The answers of `diff` and `leaks`.
#pragma once

#include "analyzer/diagnosis/diagnose.hpp"
#include "analyzer/report/format.hpp"

namespace gcdump {

/// The ledger and the findings, then for several dumps the table of types. Text and Markdown list the `top`
/// types that changed, or all for 0. CSV is the types for several dumps, and the findings for one. Any format
/// but Html.
std::string diffReport(const Series& series, const Diagnosis& diagnosis, std::size_t top, Format format,
                       const Style& style);

}  // namespace gcdump
