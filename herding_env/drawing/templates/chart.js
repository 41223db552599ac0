const CHART_MARGIN = { left: 44, right: 10, top: 12, bottom: 20 };
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const shortNumber = (value) => (Math.abs(value) < 1e4 ? `${+value.toPrecision(4)}` : compact.format(value));

/** Maps values, and 0, to the pixels `from` to `to`, with a round tick every `gap` pixels or more. */
function axis(values, from, to, gap, endsOnTick) {
  let low = values.reduce((a, b) => Math.min(a, b), 0);
  let high = values.reduce((a, b) => Math.max(a, b), 0);
  if (low === high) high = 1;
  const room = (2.5 * (high - low)) / Math.max(2.5, Math.abs(to - from) / gap);
  const step = roundLength(values.every(Number.isInteger) ? Math.max(room, 1) : room);
  if (endsOnTick) [low, high] = [Math.floor(low / step) * step, Math.ceil(high / step - 0.15) * step];
  const ticks = [];
  for (let tick = Math.ceil(low / step); tick * step <= high + step / 1e6; tick++) ticks.push(tick * step);
  high = values.reduce((a, b) => Math.max(a, b), high);
  return {
    ticks,
    pixel: (value) => +(from + ((value - low) / (high - low)) * (to - from)).toFixed(1),
    value: (pixel) => clamp(low + ((pixel - from) / (to - from)) * (high - low), low, high),
  };
}

/** An SVG chart that fills its host. `spec` is as `page.chart` makes it. */
class Chart {
  constructor(host, spec) {
    Object.assign(this, { host, spec, cursorAt: null });
    this.lines = spec.series.filter((series) => series.mark === "line");
    this.svg = element("svg", { role: "img", "aria-label": spec.title });
    this.cursor = element("g");
    host.classList.add("chart");
    host.append(this.svg);
    new ResizeObserver(() => this.draw()).observe(host);
  }

  draw() {
    const { series, xLabel, xTicks, yUnit = "", yTop = 0 } = this.spec;
    const { left, top } = CHART_MARGIN;
    const right = this.host.clientWidth - CHART_MARGIN.right;
    const bottom = this.host.clientHeight - CHART_MARGIN.bottom - (xLabel ? 16 : 0);
    const values = (key) => series.flatMap((own) => [own[key], own[`${key}Range`] ?? []].flat(2));
    const x = (this.x = axis(values("x"), left, right, 45, !this.lines.length));
    const y = (this.y = axis([...values("y"), yTop], bottom, top, 24, true));
    const label = (x, y, anchor, text) => element("text", { x, y, "text-anchor": anchor }, text);
    this.span = `${top}V${bottom}`;
    this.svg.replaceChildren(
      ...y.ticks.flatMap((tick) => [
        element("path", { class: "grid", d: `M${left},${y.pixel(tick)}H${right}` }),
        label(left - 6, y.pixel(tick) + 4, "end", shortNumber(tick) + yUnit),
      ]),
      ...(xTicks ?? x.ticks.map((tick) => [tick, shortNumber(tick)])).map(([tick, text]) => label(x.pixel(tick), bottom + 15, "middle", text)),
      label((left + right) / 2, bottom + 32, "middle", xLabel ?? ""),
      ...series.map((own) => element("g", policyStyle(own.policy), ...this.marks(own))),
      this.cursor,
    );
    this.showCursor(this.cursorAt);
  }

  marks({ name, mark, x, y, xRange, yRange }) {
    const place = (across, up) => `${this.x.pixel(across)},${this.y.pixel(up)}`;
    const through = (ups) => ups.map((up, index) => place(x[index], up));
    const path = (kind, places) => element("path", { class: kind, d: `M${places.join("L")}` });
    if (mark === "line") {
      const band = yRange ? [path("band", [...through(yRange[0]), ...through(yRange[1]).reverse()])] : [];
      return [...band, path("line", through(y))];
    }
    return x.flatMap((across, index) => [
      ...(xRange ? [path("line", xRange.map((ends) => place(ends[index], y[index])))] : []),
      ...(yRange ? [path("line", yRange.map((ends) => place(across, ends[index])))] : []),
      this.dot(across, y[index], { class: mark, r: mark === "point" ? 5.5 : 2, "aria-label": name }),
    ]);
  }

  dot(x, y, attributes) {
    return element("circle", { cx: this.x.pixel(x), cy: this.y.pixel(y), ...attributes });
  }

  /** A vertical line at `at` with a dot on each curve or, for null, nothing. */
  showCursor(at) {
    this.cursorAt = at;
    if (at === null || !this.x) return this.cursor.replaceChildren();
    const dots = this.lines.map(({ x, y, policy }) => {
      const index = indexAt(x, at);
      return this.dot(x[index], y[index], { ...policyStyle(policy, "point"), r: 4.5 });
    });
    const line = element("path", { class: "cursor", d: `M${this.x.pixel(at)},${this.span}` });
    this.cursor.replaceChildren(line, ...dots);
  }

  valueUnder(pointer) {
    return this.x.value(pointer.clientX - this.host.getBoundingClientRect().left);
  }

  /** Lists the curves' values under the pointer. */
  addTip() {
    const tip = element("div", { class: "tip card" });
    this.host.onpointermove = (pointer) => {
      const xs = this.lines[0].x;
      const at = xs[indexAt(xs, this.valueUnder(pointer))];
      const rows = this.lines.map(({ name, policy, x, y }) =>
        element("div", policyStyle(policy, "named"), `${name}: ${shortNumber(y[indexAt(x, at)])}${this.spec.yUnit}`),
      );
      tip.replaceChildren(`${this.spec.xLabel} ${shortNumber(at)}`, ...rows);
      tip.style.cssText = at < xs.at(-1) / 2 ? "right: 0" : `left: ${CHART_MARGIN.left}px`;
      this.host.append(tip);
      this.showCursor(at);
    };
    this.host.onpointerleave = () => {
      tip.remove();
      this.showCursor(null);
    };
  }
}

for (const host of document.querySelectorAll("[data-chart]")) {
  const chart = new Chart(host, embeddedData(host));
  if (chart.lines.length && !chart.spec.xTicks) chart.addTip();
}
