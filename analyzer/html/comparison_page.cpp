#include "analyzer/html/comparison_page.hpp"

#include "analyzer/html/page.hpp"

namespace gcdump {

std::string renderHtml(const ComparisonPage& page) {
  auto measures = nlohmann::json::array();
  for (const ComparisonPage::Measure& measure : page.measures) {
    auto bars = nlohmann::json::array();
    for (const ComparisonPage::Bar& bar : measure.bars) {
      bars.push_back({{"label", bar.label}, {"value", bar.value}, {"text", bar.text}});
    }
    measures.push_back({{"title", measure.title}, {"bars", std::move(bars)}});
  }
  return pageShowing({{"kind", "comparison"},
                      {"title", page.title},
                      {"subtitle", page.subtitle},
                      {"warnings", page.warnings},
                      {"measures", std::move(measures)}});
}

}  // namespace gcdump
