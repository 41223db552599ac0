// Searches ENTRIES, which scripts/manual_hooks.py writes: a name, a place, an address and a text each.
const MOST_RESULTS = 30;
const SHOWN_LETTERS = 140;

const plain = (text) => text.toLowerCase().replaceAll("-", "_");
/** A name as it is typed anywhere: with no dashes before it, and no arguments after it. */
const bare = (name) => plain(name).trim().replace(/^_+|\(.*/g, "");
const SEARCHED = ENTRIES.map((entry) => ({ entry, name: bare(entry[0]), all: plain(entry.join(" ")) }));

/** The entries that have every word of `query`. Those that it names come first. */
function findEntries(query) {
  const wanted = bare(query).replace(/^herding_\w+\.([a-z_]+\.)*/, "");
  const words = wanted.split(/\s+/).filter(Boolean);
  const rank = ({ entry, name }) =>
    [entry[0] === query.trim(), name === wanted, name.endsWith(`.${wanted}`), name.includes(wanted), true].indexOf(true);
  return SEARCHED.filter(({ all }) => words.length && words.every((word) => all.includes(word)))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MOST_RESULTS)
    .map(({ entry }) => entry);
}

{
  const root = new URL("..", document.currentScript.src);
  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };
  const input = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search the manual" });
  const results = element("div", { tabIndex: -1, onclick: () => document.activeElement.blur() });
  const form = element("form", { className: "search", role: "search" }, input, results);
  const link = ([name, place, address, text]) => {
    const start = Math.max(0, plain(text).indexOf(bare(input.value)) - SHOWN_LETTERS / 3);
    const excerpt = text.length > SHOWN_LETTERS ? `${start ? "…" : ""}${text.slice(start, start + SHOWN_LETTERS)}…` : text;
    return element("a", { href: new URL(address, root) }, element("b", {}, name), ` · ${place}`, element("small", {}, excerpt));
  };
  input.oninput = () => {
    const links = findEntries(input.value).map(link);
    results.replaceChildren(...(links.length || !input.value.trim() ? links : [element("p", {}, "Nothing was found.")]));
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    results.querySelector("a")?.click();
  };
  document.querySelector(".md-header__inner").append(form);
}
