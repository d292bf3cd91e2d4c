// A check as JUnit XML: a suite for each host, and a test case for each finding.

#include <pugixml.hpp>
#include <sstream>

#include "analyzer/check/check_report.hpp"
#include "analyzer/report/wording.hpp"
#include "analyzer/text/escape.hpp"

namespace gcdump {
namespace {

void setAttribute(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = printable(value).c_str();
}

pugi::xml_node addCase(pugi::xml_node suite, std::string_view name) {
  pugi::xml_node test = suite.append_child("testcase");
  test.append_attribute("classname") = suite.attribute("name").value();
  setAttribute(test, "name", name);
  return test;
}

void addFindingCase(pugi::xml_node suite, const CheckedFinding& each) {
  pugi::xml_node test = addCase(suite, each.title() + " holds " + each.finding.type);
  if (!each.isShown()) {
    setAttribute(test.append_child("skipped"), "message", each.reason);
    return;
  }
  pugi::xml_node body = test.append_child(each.outcome == Outcome::Fails ? "failure" : "system-out");
  if (each.outcome == Outcome::Fails) {
    const std::vector<std::string> evidence = evidenceOf(each.finding);
    setAttribute(body, "message", evidence.empty() ? each.title() : evidence.front());
    setAttribute(body, "type", each.finding.rule);
  }
  body.text() = each.details().c_str();
}

void addTallies(pugi::xml_node node) {
  const auto tally = [&](const char* name, const char* query) {
    node.append_attribute(name) = node.select_nodes(query).size();
  };
  tally("tests", ".//testcase");
  tally("failures", ".//failure");
  tally("errors", ".//error");
  tally("skipped", ".//skipped");
}

}  // namespace

std::string CheckReport::junit() const {
  pugi::xml_document document;
  pugi::xml_node suites = document.append_child("testsuites");
  suites.append_attribute("name") = "gcdump";
  const auto addSuite = [&](const std::string& name) {
    pugi::xml_node suite = suites.append_child("testsuite");
    setAttribute(suite, "name", "gcdump." + name);
    return suite;
  };
  for (const Host& host : hosts) {
    if (host.scope.empty()) continue;
    const pugi::xml_node suite = addSuite(host.name);
    for (const CheckedFinding& each : findings) {
      if (each.host == host.name) addFindingCase(suite, each);
    }
    if (suite.first_child().empty() && host.doubt.empty()) addCase(suite, "no leak");
  }
  if (const std::vector<std::string> problems = errors(); !problems.empty()) {
    const pugi::xml_node suite = addSuite("check");
    for (const std::string& error : problems)
      setAttribute(addCase(suite, error).append_child("error"), "message", error);
  }
  for (const pugi::xml_node suite : suites) addTallies(suite);
  addTallies(suites);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace gcdump
