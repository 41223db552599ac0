// A flock that crosses this many of its own views would be a speck in the view of the whole run.
const FOLLOW_FROM = 5;
// A finger that has moved this many pixels sideways, and less up or down, is not scrolling.
const SWIPE_PIXELS = 10;

/** Plays the runs of `replay.replay_data` in step, in the markup of the macro `player`. */
class Player {
  constructor(host, data) {
    Object.assign(this, { host, data, request: 0 });
    this.controls = Object.fromEntries([...host.querySelectorAll("[name]")].map((control) => [control.name, control]));
    this.panels = [...host.querySelectorAll(".panel")];
    this.fields = data.runs.map((run, at) => new Field(this.panels[at].querySelector("canvas"), run, data.outlines));
    // The run that ends last is the clock. A position is a frame of it, or lies between two.
    this.clock = data.runs.map((run) => run.tracks.time).reduce((a, b) => (b.values.at(-1) > a.values.at(-1) ? b : a));
    this.last = this.controls.scrub.max = this.clock.frames - 1;
    this.position = host.matches("[data-main]") ? 0 : this.last;
    this.charts = [...host.querySelectorAll("[data-curve]")].map((place) => this.makeChart(place));
    this.listen();
    this.follow(data.runs.every((run) => !run.dogColours.length && (run.panes.length > 1 || run.panes[0].view.width > FOLLOW_FROM * run.followWidth)));
    host.removeAttribute("aria-busy");
    if (host.matches("[data-main]") && !matchMedia("(prefers-reduced-motion)").matches) this.play();
  }

  makeChart(place) {
    const name = place.dataset.curve;
    const series = this.data.runs
      .filter((run) => run.curves[name])
      .map(({ policy, tracks, curves }) => ({
        policy,
        mark: "line",
        x: [...tracks.time.values],
        y: [...curves[name].values],
      }));
    const chart = new Chart(place, { title: this.data.curves[name], series, xLabel: "Time", yTop: name === "polarisation" ? 1 : 0 });
    const seek = (pointer) => this.seek(indexAt(this.clock.values, chart.valueUnder(pointer)));
    let start, isDrag;
    place.onclick = seek;
    place.onpointerdown = (pointer) => {
      place.setPointerCapture(pointer.pointerId);
      [start, isDrag] = [pointer, pointer.pointerType === "mouse"];
      if (isDrag) seek(pointer);
    };
    place.onpointerup = place.onpointercancel = () => (start = null);
    place.onpointermove = (pointer) => {
      if (!start) return;
      const [across, down] = [pointer.screenX - start.screenX, pointer.screenY - start.screenY].map(Math.abs);
      isDrag ||= across > Math.max(SWIPE_PIXELS, 2 * down);
      if (isDrag) seek(pointer);
    };
    return chart;
  }

  listen() {
    const { play, scrub, follow, senses } = this.controls;
    senses?.addEventListener("change", () => this.draw());
    play.onclick = () => this.toggle();
    scrub.oninput = () => this.seek(scrub.valueAsNumber);
    follow.onclick = () => this.follow(!this.follows);
    follow.hidden = this.data.runs.every((run) => run.followWidth >= run.panes[0].view.width);
    for (const { canvas } of this.fields) canvas.onclick = () => this.toggle();
    document.addEventListener("themechange", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.host);
  }

  /** How many pixels of its height are in the window. */
  get heightInView() {
    const { top, bottom } = this.host.getBoundingClientRect();
    return Math.min(bottom, innerHeight) - Math.max(top, 0);
  }

  press(event) {
    const { speed, follow } = this.controls;
    const step = (by) => this.seek(Math.floor(this.position) + (event.shiftKey ? 10 * by : by));
    const hasten = (by) => (speed.selectedIndex = clamp(speed.selectedIndex + by, 0, speed.length - 1));
    const action = {
      // In a long page, Space turns the page.
      " ": this.host.matches("[data-main]") && (() => this.toggle()),
      k: () => this.toggle(),
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      Home: () => this.seek(0),
      End: () => this.seek(this.last),
      "+": () => hasten(1),
      "=": () => hasten(1),
      "-": () => hasten(-1),
      f: () => follow.hidden || follow.click(),
    }[event.key.length > 1 ? event.key : event.key.toLowerCase()];
    // In a long page, Home and End scroll unless the player has the focus.
    const scrolls = ["Home", "End"].includes(event.key) && !this.host.matches("[data-main], :focus-within");
    if (!action || scrolls) return;
    event.preventDefault();
    action();
  }

  follow(follows) {
    this.controls.follow.ariaPressed = this.follows = follows;
    this.draw();
  }

  toggle() {
    if (this.request) this.seek(Math.floor(this.position));
    else this.play();
  }

  play() {
    if (this.position === this.last) this.position = 0;
    let before;
    const advance = (now) => {
      const seconds = Math.min((now - (before ?? now)) / 1000, 0.25); // A hidden tab does not run on.
      before = now;
      this.position += (seconds * this.controls.speed.value * this.clock.frames) / this.data.seconds;
      if (this.position >= this.last) return this.seek(this.last);
      this.request = requestAnimationFrame(advance);
      this.draw();
    };
    this.request = requestAnimationFrame(advance);
    this.controls.play.ariaLabel = "Pause";
  }

  /** Pauses on a frame. */
  seek(frame) {
    cancelAnimationFrame(this.request);
    this.request = 0;
    this.position = clamp(frame, 0, this.last);
    this.controls.play.ariaLabel = "Play";
    this.draw();
  }

  /** Animals glide between frames. Numbers are always those of a recorded frame. */
  draw() {
    const { scrub, time: readout } = this.controls;
    const [time] = rowAt(this.clock, this.position);
    scrub.value = Math.floor(this.position);
    scrub.ariaValueText = readout.value = `t = ${+this.clock.values[scrub.value].toPrecision(8)}`;
    for (const chart of this.charts) chart.showCursor(time);
    this.data.runs.forEach(({ tracks, curves, outcome }, at) => {
      const times = tracks.time.values;
      const frame = indexAt(times, time + 1e-9);
      const share = clamp((time - times[frame]) / (times[frame + 1] - times[frame]), 0, 1) || 0;
      this.fields[at].draw(frame + share, this.follows, this.controls.senses?.value);
      this.panels[at].querySelector(".penned").hidden = !tracks.penned.values[frame] || (frame === times.length - 1 && outcome?.kind === "failure");
      for (const cell of this.panels[at].querySelectorAll("[data-value]")) {
        const { values, decimals } = curves[cell.dataset.value];
        cell.textContent = values[frame].toFixed(decimals);
      }
    });
  }
}

const players = [];

// Keys go to the player in view: the one with the focus, or else the one of which most shows.
document.addEventListener("keydown", (event) => {
  const isTaken = event.key === " " && document.activeElement.matches("button, select, summary");
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  const inView = players.filter((player) => player.heightInView > 0).sort((a, b) => b.heightInView - a.heightInView);
  (inView.find((player) => player.host.matches(":focus-within")) ?? inView[0])?.press(event);
});

document.querySelectorAll(".player").forEach(async (host) => {
  players.push(new Player(host, await unpackAll(embeddedData(host))));
});
