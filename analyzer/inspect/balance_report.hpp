// The balance, for people and for scripts.
#pragma once

#include "analyzer/diagnosis/balance.hpp"
#include "analyzer/findings/finding.hpp"
#include "analyzer/report/format.hpp"
#include "analyzer/report/table.hpp"

namespace gcdump {

/// "Resident memory 280 MB -> 412 MB (+132 MB)", and what a core's figures mean.
std::string balanceHeadline(const Balance& balance);
/// The headline and the parts that matter, with the findings that explain them. Empty where only objects are
/// known.
std::string balanceText(const Balance& balance, std::span<const Finding> findings, const Style& style);
/// Every part.
Table balanceTable(const Balance& balance);
/// "resident", "committed" or "objects".
std::string_view measureName(const Balance& balance);

}  // namespace gcdump
