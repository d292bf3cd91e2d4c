// What opens `diff` and `leaks`: where the growth went, or where the heap is.
#pragma once

#include "analyzer/diagnosis/diagnose.hpp"
#include "analyzer/report/table.hpp"

namespace gcdump {

/// The leading rows, and one for all others, so that they add up. Empty if nothing changed.
std::string ledgerText(const Diagnosis& diagnosis, const Style& style);
Json ledgerJson(const Diagnosis& diagnosis);

/// What the findings do not say: that there is no leak, what is undecided, that memory ran out, or that it
/// grew outside the live heap. It claims no more than the ledger accounts for.
std::string conclusionOf(const Series& series, const Diagnosis& diagnosis);
/// Empty for one life.
std::string livesSentence(const Diagnosis& diagnosis);

}  // namespace gcdump
