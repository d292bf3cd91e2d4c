// Builds elements. Strings only ever become text nodes, so a type's name cannot become markup.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes A string is the class.
 * @param {...Child} children
 */
export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  const named = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(named)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child !== false && child !== undefined));
  return node;
}

/** @param {string | Record<string, string>} attributes @param {() => void} act @param {...Child} children */
export function button(attributes, act, ...children) {
  const node = element("button", attributes, ...children);
  node.addEventListener("click", act);
  return node;
}

/**
 * Sets custom properties, which the style sheet turns into sizes and colours.
 * @template {HTMLElement} Target
 * @param {Target} node @param {Record<string, number | string>} properties
 */
export function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(`--${name}`, String(value));
  return node;
}

/** @param {string} id @param {string} title @param {string} hint @param {...Child} children */
export function section(id, title, hint, ...children) {
  const heading = element("header", {}, element("h2", {}, title), element("p", "hint", hint));
  return element("section", { id, "aria-label": title }, heading, ...children);
}

/** A name with its namespace dimmed. @param {string} name */
export function qualifiedName(name) {
  const cut = name.match(/^(?:[\w`]+\.)*/)?.[0].length ?? 0;
  return element("span", "name", element("span", "dim", name.slice(0, cut)), name.slice(cut));
}

/** @param {number} change @param {string} text */
export function trendMark(change, text) {
  return element("span", change > 0 ? "grew" : change < 0 ? "shrank" : "dim", change === 0 ? "–" : text);
}

/** @param {[colour: string, label: string][]} entries Colours are names of custom properties. */
export function legend(entries) {
  const items = entries.map(([colour, label]) =>
    styled(element("li", {}, label), { swatch: `var(--${colour})` }),
  );
  return element("ul", "legend", ...items);
}
