const RECENT_FRAMES = 45;
// A flock in the air that is narrower than this many pixels is also shown close up.
const SPECK_PIXELS = 40;

/** Draws one run on a canvas. Lengths are CSS pixels once they have been through `pixel`. */
class Field {
  constructor(canvas, run, outlines) {
    Object.assign(this, { canvas, pen: canvas.getContext("2d"), run });
    [this.sheepOutline, this.dogOutline, this.restingOutline] = outlines;
    this.isInTheAir = run.panes.length > 1;
    if (this.isInTheAir) canvas.ariaLabel = "The episode from above and from the side";
  }

  /** `watched` is whose senses to show: the index of a dog, "all" or "none". */
  draw(frame, follows, watched) {
    const { canvas, pen } = this;
    const { senses } = this.run;
    this.sensing = senses?.dogs.map((_, dog) => dog).filter((dog) => watched === "all" || dog === +watched) ?? [];
    this.seen = this.sensing.length && (senses.dogs[watched] ?? senses).seen;
    const height = canvas.clientHeight;
    this.width = canvas.clientWidth;
    if (!this.width) return;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = pen.lineCap = "round";
    this.style = getComputedStyle(canvas);
    for (const pane of this.run.panes) {
      [this.pane, this.height] = [pane, pane.share * height];
      pen.save();
      pen.beginPath();
      pen.rect(0, 0, this.width, this.height);
      pen.clip();
      this.drawPane(frame, follows);
      pen.restore();
      pen.translate(0, this.height);
    }
  }

  drawPane(frame, follows) {
    const { run, pane } = this;
    const { tracks } = pane;
    const isClose = follows && run.followWidth < pane.view.width;
    const [x, y] = rowAt(tracks.centre, frame);
    this.view = isClose ? { x, y, width: run.followWidth } : pane.view;
    this.scale = this.width / this.view.width;

    if (!run.torus) this.drawGrid();
    this.drawShapes(pane.shapes, run.torus ? Math.round(frame) : frame);
    if (pane === run.panes[0]) for (const dog of this.sensing) drawSenses(this, frame, dog);
    const hasPaths = !run.torus && !run.tracks.ties;
    // In the air, old paths would cross the flock in the picture but not in space.
    const first = this.isInTheAir ? frame - RECENT_FRAMES : 0;
    run.dogColours.forEach((colour, dog) => {
      if (hasPaths) this.drawTrail(tracks.dogs, dog, first, frame, colour, 1, 0.35);
      for (const share of [1, 0.6, 0.3]) {
        this.drawTrail(tracks.dogs, dog, frame - share * RECENT_FRAMES, frame, colour, 2, run.tracks.ties ? 0.15 : 0.3);
      }
    });
    if (hasPaths) this.drawTrail(tracks.centre, 0, first, frame, "sheep", 1.5, 0.55);
    if (!isClose) this.drawShapes(pane.insetMap, 0);
    this.drawSheep(frame);
    if (run.tracks.ties) this.drawTies(frame);
    this.drawDogs(frame);
    if (pane === run.panes.at(-1)) this.drawScale();
    if (pane.label) this.drawLabel();
    const isSpeck = run.flockWidth > 0 && run.flockWidth * this.scale < SPECK_PIXELS;
    if (this.isInTheAir && pane === run.panes[0] && isSpeck) this.drawCloseUp(frame, x, y);
  }

  /** The flock round (x, y), in a square at the bottom left, unless that would hide it. */
  drawCloseUp(frame, x, y) {
    const { pen } = this;
    const side = 0.27 * this.width;
    const [[across, up], top] = [this.pixel(x, y), this.height - side - 6];
    const left = across < side + 20 && up > top - 20 ? this.width - side - 6 : 6;
    this.scale = side / (1.5 * this.run.flockWidth);
    const [right, down] = [(this.width - side) / 2 - left, (this.height - side) / 2 - top];
    this.view = { x: x + right / this.scale, y: y - down / this.scale };
    this.paint({ fill: "paper", stroke: "muted" }, () => pen.rect(left, top, side, side));
    pen.clip();
    this.drawSheep(frame);
    this.paint({ fill: "muted" }, () => {});
    pen.textAlign = "left";
    pen.fillText("close up", left + 4, top + 12);
  }

  wrap(value) {
    const { torus } = this.run;
    return torus ? value - torus * Math.round(value / torus) : value;
  }

  pixel(x, y) {
    return [this.width / 2 + (x - this.view.x) * this.scale, this.height / 2 - (y - this.view.y) * this.scale];
  }

  /** The pixel of animal `index` in a row of positions. */
  place(row, index) {
    return this.pixel(this.wrap(row[2 * index]), this.wrap(row[2 * index + 1]));
  }

  /** Fills and strokes, in the palette's colours, the path that `trace` lays down. */
  paint({ fill, stroke, weight = 1, dashed, opacity = 1 }, trace) {
    const { pen } = this;
    const colour = (name) => this.style.getPropertyValue(`--${name}`);
    pen.beginPath();
    trace(pen);
    Object.assign(pen, { globalAlpha: opacity, lineWidth: weight });
    pen.setLineDash(dashed ? [4, 5] : []);
    if (fill) Object.assign(pen, { fillStyle: colour(fill) }).fill();
    if (stroke) Object.assign(pen, { strokeStyle: colour(stroke) }).stroke();
  }

  outline(corners, [x, y], heading, size) {
    const [cos, sin] = [size * Math.cos(heading), size * Math.sin(heading)];
    corners.forEach(([along, across], index) => {
      this.pen[index ? "lineTo" : "moveTo"](x + along * cos - across * sin, y - along * sin - across * cos);
    });
  }

  /** Squares as wide as the scale bar, which show the motion when the view follows the flock. */
  drawGrid() {
    const side = roundLength(this.view.width / 6);
    const [x, y] = this.pixel(...[this.view.x, this.view.y].map((value) => Math.round(value / side) * side));
    this.paint({ stroke: "rule", opacity: 0.5 }, (pen) => {
      for (let line = -9; line <= 9; line++) {
        const offset = line * side * this.scale;
        pen.moveTo(x + offset, 0);
        pen.lineTo(x + offset, this.height);
        pen.moveTo(0, y + offset);
        pen.lineTo(this.width, y + offset);
      }
    });
  }

  drawShapes(shapes, frame) {
    for (const shape of shapes) {
      const [radius, ...points] = rowAt(shape.track, Math.min(frame, shape.track.frames - 1));
      this.paint(shape, (pen) => {
        if (shape.is_disc) return pen.arc(...this.place(points, 0), radius * this.scale, 0, 2 * Math.PI);
        for (let at = 0; at < points.length; at += 2) pen.lineTo(...this.pixel(points[at], points[at + 1]));
      });
    }
  }

  /** The pen is lifted wherever the path crosses the edge of a torus. */
  drawTrail(track, index, from, to, stroke, weight, opacity) {
    const jump = (this.run.torus * this.scale) / 2 || Infinity;
    this.paint({ stroke, weight, opacity }, (pen) => {
      let [lastX, lastY] = [NaN, NaN];
      for (let frame = Math.max(0, Math.ceil(from)); frame < to + 1; frame++) {
        const [x, y] =
          frame < to
            ? this.place(track.values, (frame * track.columns) / 2 + index)
            : this.place(rowAt(track, to), index);
        pen[Math.abs(x - lastX) < jump && Math.abs(y - lastY) < jump ? "lineTo" : "moveTo"](x, y);
        [lastX, lastY] = [x, y];
      }
    });
  }

  drawSheep(frame) {
    const { sheep, sheepHeadings, moving } = this.pane.tracks;
    const [places, isMoving] = [rowAt(sheep, frame), rowAt(moving, frame)];
    const [headings, size] = [rowAt(sheepHeadings, frame), this.sheepSize()];
    const body = (index) => {
      const corners = isMoving[index] ? this.sheepOutline : this.restingOutline;
      this.outline(corners, this.place(places, index), headings[index], size);
    };
    const seen = this.seen ? rowAt(this.seen, Math.round(frame)) : headings.map(() => 1);
    this.paint({ fill: "sheep", opacity: 0.25 }, () => seen.forEach((isSeen, index) => isSeen || body(index)));
    this.paint({ fill: "sheep" }, () => seen.forEach((isSeen, index) => isSeen && body(index)));
    this.run.marked.forEach(({ colour }, group) => {
      rowAt(this.run.tracks[`marked${group}`], Math.round(frame)).forEach((isMarked, index) => {
        if (!isMarked) return;
        const opacity = seen[index] ? 1 : 0.25;
        this.paint({ fill: colour, opacity }, () => body(index));
        this.paint({ stroke: colour, weight: 1.5, opacity }, (pen) => pen.arc(...this.place(places, index), 1.3 * size + 2, 0, 2 * Math.PI));
      });
    });
  }

  sheepSize() {
    return clamp(this.run.sheepRadius * this.scale, this.isInTheAir ? 1 : 1.8, 8);
  }

  /** A sheep that is tied to a dog takes its colour. */
  drawTies(frame) {
    const { sheep, dogs } = this.pane.tracks;
    const [places, dogPlaces] = [rowAt(sheep, frame), rowAt(dogs, frame)];
    rowAt(this.run.tracks.ties, Math.round(frame)).forEach((dog, index) => {
      if (dog < 0) return;
      const [colour, place] = [this.run.dogColours[dog], this.place(places, index)];
      this.paint({ stroke: colour, weight: 2 }, (pen) => {
        pen.moveTo(...place);
        pen.lineTo(...this.place(dogPlaces, dog));
      });
      this.paint({ fill: colour }, (pen) => pen.arc(...place, 0.7 * this.sheepSize() + 1, 0, 2 * Math.PI));
    });
  }

  /** A dog out of view is drawn hollow at the edge. */
  drawDogs(frame) {
    const { dogs, dogHeadings, arrows } = this.pane.tracks;
    const [places, actions] = [rowAt(dogs, frame), rowAt(arrows, Math.floor(frame))];
    const size = clamp(this.width / 70, 6.5, 9.5);
    rowAt(dogHeadings, frame).forEach((heading, dog) => {
      const [x, y] = this.place(places, dog);
      const shown = [clamp(x, size, this.width - size), clamp(y, size, this.height - size)];
      const body = () => this.outline(this.dogOutline, shown, heading, size);
      if (Math.hypot(shown[0] - x, shown[1] - y) > size) return this.paint({ stroke: this.run.dogColours[dog], weight: 1.5 }, body);
      const [right, up] = this.run.hasRobots ? [0.4 * Math.cos(heading), 0.4 * Math.sin(heading)] : actions.subarray(2 * dog);
      if (right || up) this.drawArrow(shown, Math.atan2(up, right), size * (1.6 + 4 * Math.hypot(right, up)));
      this.paint({ fill: this.run.dogColours[dog], stroke: "ground" }, body);
    });
  }

  drawArrow([x, y], angle, length) {
    const shaftAndHead = [[0, 0], [length - 4, 0], [length - 4, 2.5], [length, 0], [length - 4, -2.5], [length - 4, 0]];
    this.paint({ fill: "ink", stroke: "ink", weight: 1.3 }, () => this.outline(shaftAndHead, [x, y], angle, 1));
  }

  drawLabel() {
    const isBelow = this.pane !== this.run.panes[0];
    this.paint({ fill: "muted" }, (pen) => pen.rect(0, 0, this.width, +isBelow));
    Object.assign(this.pen, { font: `11px ${this.style.fontFamily}`, textAlign: "right" });
    this.pen.fillText(this.pane.label, this.width - 12, 18);
  }

  drawScale() {
    const length = roundLength(this.view.width / 6);
    const [right, level] = [this.width - 12, this.height - 12];
    this.paint({ fill: "muted" }, (pen) => pen.rect(right, level, -length * this.scale, 1));
    Object.assign(this.pen, { font: `11px ${this.style.fontFamily}`, textAlign: "right" });
    this.pen.fillText(shortNumber(length), right, level - 5);
  }
}
