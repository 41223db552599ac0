/** Makes an element. Children that are strings stay text. */
function element(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "g", "path", "circle", "text"].includes(tag);
  const made = document.createElementNS(`http://www.w3.org/${isSvg ? "2000/svg" : "1999/xhtml"}`, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const embeddedData = (host) => JSON.parse(host.querySelector(":scope > script").textContent);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const policyColour = (policy) => `--policy${policy % POLICY_COLOURS}`;
const policyStyle = (policy, classes = "") => ({
  class: classes + (policy >= POLICY_COLOURS ? " again" : ""),
  style: `--own: var(${policyColour(policy)})`,
});

/** The index of the last of the rising `values` that is not over `value`, or else 0. */
const indexAt = (values, value) => Math.max(0, values.findLastIndex((own) => own <= value));

/** The largest of …, 1, 2, 5, 10, … that is not over `most`. */
function roundLength(most) {
  const decade = 10 ** Math.floor(Math.log10(most));
  return ([5, 2].find((step) => step * decade <= most) ?? 1) * decade;
}

function setDark(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  document.dispatchEvent(new Event("themechange"));
}

/** The reader's choice of theme. A notebook's frame, or a strict browser, may refuse to keep it. */
function keptTheme(change) {
  try {
    if (change !== undefined) localStorage.setItem("herding-theme", change);
    return localStorage.getItem("herding-theme");
  } catch {
    return null;
  }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setDark(keptTheme() ? keptTheme() === "dark" : prefersDark.matches);
prefersDark.onchange();
document.getElementById("theme").onclick = () => {
  const isDark = !document.documentElement.matches(".dark");
  // To choose the system's theme is to follow the system again.
  keptTheme(isDark === prefersDark.matches ? "" : isDark ? "dark" : "light");
  setDark(isDark);
};

// Whoever moves by Tab needs Space to press a control. After a click, the control lets it go.
let cameByTab = false;
document.addEventListener("pointerdown", () => (cameByTab = false));
document.addEventListener("keydown", ({ key, target }) => {
  cameByTab ||= key === "Tab";
  if (key === " " && !cameByTab && target.matches("button, select, summary, input")) target.blur();
});

for (const box of document.querySelectorAll(".scrolls")) {
  const hint = element("p", { class: "more note" }, "Scroll sideways for more columns →");
  box.prepend(hint);
  new ResizeObserver(() => {
    const overflows = box.scrollWidth > box.clientWidth + 1;
    requestAnimationFrame(() => (hint.hidden = !overflows)); // An observer must not resize its box.
  }).observe(box);
}
