// What every page has: the bar with its links and theme switch, the title and the warnings.
import { button, element } from "./dom.js";

function themeSwitch() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const toggle = button({ id: "theme" }, () => apply(root.dataset.theme !== "dark"));
  /** @param {boolean} isDark */
  function apply(isDark) {
    root.dataset.theme = isDark ? "dark" : "light";
    toggle.textContent = isDark ? "Light theme" : "Dark theme";
  }
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
  return toggle;
}

/**
 * @param {{title: string, subtitle: string, warnings: string[], overview?: HTMLElement,
 *          sections: HTMLElement[]}} page
 */
export function showPage({ title, subtitle, warnings, overview, sections }) {
  document.title = `${title} · gcdump`;
  const links = sections.map((part) =>
    element("a", { href: `#${part.id}` }, part.getAttribute("aria-label") ?? ""),
  );
  const bar = element(
    "div",
    {},
    element("b", "brand", "gcdump"),
    element("nav", {}, ...links),
    themeSwitch(),
  );
  const titles = element("div", {}, element("h1", {}, title), element("p", "dim", subtitle));
  document.body.append(
    element("header", "bar", bar),
    element(
      "main",
      {},
      element("div", "overview", titles, overview),
      ...warnings.map((warning) => element("p", { class: "notice", role: "note" }, warning)),
      ...sections,
    ),
  );
}
