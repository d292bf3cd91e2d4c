// Bundles the page into one HTML text, and writes that as the C++ source file named by the argument.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";

import { buildSync } from "esbuild";

/** @param {string} entry */
function bundle(entry) {
  return buildSync({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    target: "es2022",
    write: false,
    metafile: true,
  });
}

/** The notices that the bundled libraries' licences ask for. @param {string[]} inputs */
function notices(inputs) {
  const libraries = new Set(inputs.flatMap((path) => path.match(/^node_modules\/[^/]+/) ?? []));
  const licences = new Set([...libraries].map((folder) => readFileSync(`${folder}/LICENSE`, "utf8")));
  return `/*! Includes D3.\n\n${[...licences].join("\n")}*/\n`;
}

/** @param {string} text */
function allowed(text) {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

const code = bundle("src/main.js");
const script = code.outputFiles[0].text + notices(Object.keys(code.metafile.inputs));
const style = bundle("style/page.css").outputFiles[0].text;

/** @type {Record<string, string>} */
const parts = {
  // The page may run its own script and use its own style sheet. It can load and send nothing.
  policy: `default-src 'none'; script-src ${allowed(script)}; style-src ${allowed(style)}`,
  style: `<style>${style}</style>`,
  script: `<script>${script}</script>`,
};
const [before, after] = readFileSync("index.html", "utf8")
  .split("{{data}}")
  .map((half) => half.replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name]));

writeFileSync(
  process.argv[2],
  `#include "analyzer/html/page_text.hpp"
const std::string_view gcdump::kPageBeforeData = R"gcdump_page(${before})gcdump_page";
const std::string_view gcdump::kPageAfterData = R"gcdump_page(${after})gcdump_page";
`,
);
