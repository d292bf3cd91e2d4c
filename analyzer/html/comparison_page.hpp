// A self-contained HTML page that sets several runs side by side, with one bar chart per measure.
#pragma once

#include <string>
#include <vector>

namespace gcdump {

struct ComparisonPage {
  struct Bar {
    std::string label;  ///< The run. Bars at the same position share a colour in all charts.
    double value = 0;   ///< Finite and not negative.
    std::string text;   ///< The value as people read it: "4.4 MB".
  };
  struct Measure {
    std::string title;
    std::vector<Bar> bars;
  };

  std::string title;
  std::string subtitle;
  std::vector<std::string> warnings;
  std::vector<Measure> measures;
};

std::string renderHtml(const ComparisonPage& page);

}  // namespace gcdump
