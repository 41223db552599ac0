const RECENT_FRAMES = 45;

/** The parts of a canvas from top to bottom, each as a planar run. In the air there are two. */
function panesOf(run) {
  if (!run.side) return [{ ...run, share: 1 }];
  const { share, level, shapes } = run.side;
  const seen = Object.entries(run.tracks).filter(([name]) => name.startsWith("side."));
  const tracks = Object.fromEntries(seen.map(([name, track]) => [name.slice("side.".length), track]));
  return [
    { ...run, share: 1 - share, label: "from above" },
    { ...run, share, label: "from the side", tracks, shapes, view: { ...run.view, y: level } },
  ];
}

/** Draws one run on a canvas. Lengths are CSS pixels once they have been through `pixel`. */
class Field {
  constructor(canvas, run, outlines) {
    Object.assign(this, { canvas, pen: canvas.getContext("2d"), panes: panesOf(run) });
    [this.sheepOutline, this.dogOutline, this.restingOutline] = outlines;
    if (run.side) canvas.ariaLabel = "The episode from above and from the side";
  }

  draw(frame, follows) {
    const { canvas, pen } = this;
    const height = canvas.clientHeight;
    this.width = canvas.clientWidth;
    if (!this.width) return;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = pen.lineCap = "round";
    this.style = getComputedStyle(canvas);
    for (const pane of this.panes) {
      [this.run, this.height] = [pane, pane.share * height];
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
    const { run } = this;
    const { tracks, shapes } = run;
    const isClose = follows && run.followWidth < run.view.width;
    const [x, y] = rowAt(tracks.centre, frame);
    this.view = isClose ? { x, y, width: run.followWidth } : run.view;
    this.scale = this.width / this.view.width;

    if (!run.torus) this.drawGrid();
    this.drawShapes(shapes.scenery);
    this.drawShapes(shapes.target, [...rowAt(tracks.target, frame)].map((value) => this.wrap(value)));
    const hasPaths = !run.torus && !tracks.fetchers;
    // In the air, old paths would cross the flock in the picture but not in space.
    const first = run.side ? frame - RECENT_FRAMES : 0;
    for (let dog = 0; dog < run.dogs; dog++) {
      if (hasPaths) this.drawTrail(tracks.dogs, dog, first, frame, "own", 1, 0.35);
      for (const share of [1, 0.6, 0.3]) {
        this.drawTrail(tracks.dogs, dog, frame - share * RECENT_FRAMES, frame, this.colourOf(dog), 2, hasPaths || run.torus ? 0.3 : 0.15);
      }
    }
    if (hasPaths) this.drawTrail(tracks.centre, 0, first, frame, "sheep", 1.5, 0.55);
    if (!isClose) this.drawShapes(shapes.insetMap);
    this.drawSheep(frame);
    if (tracks.fetchers) this.drawFetching(frame);
    this.drawDogs(frame);
    if (run === this.panes.at(-1)) this.drawScale();
    if (run.label) this.drawLabel();
  }

  colourOf(dog) {
    return this.run.dogColours ? `policy${dog % this.run.dogColours}` : "own";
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
    [...corners, corners[0]].forEach(([along, across], index) => {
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

  drawShapes(shapes, [left, up] = [0, 0]) {
    for (const shape of shapes) {
      const points = shape.points.map(([x, y]) => this.pixel(x + left, y + up));
      this.paint(shape, (pen) => {
        if (shape.radius) pen.arc(...points[0], shape.radius * this.scale, 0, 2 * Math.PI);
        else for (const point of points) pen.lineTo(...point);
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
    const { sheep, sheepHeadings, moving } = this.run.tracks;
    const [places, isMoving] = [rowAt(sheep, frame), rowAt(moving, frame)];
    const [headings, size, odd] = [rowAt(sheepHeadings, frame), this.sheepSize(), this.run.oddSheep];
    for (const [fill, from, to] of [["sheep", odd, headings.length], ["odd", 0, odd]]) {
      this.paint({ fill }, () => {
        for (let index = from; index < to; index++) {
          const corners = isMoving[index] ? this.sheepOutline : this.restingOutline;
          this.outline(corners, this.place(places, index), headings[index], size);
        }
      });
    }
    for (let index = 0; index < odd; index++) {
      this.paint({ stroke: "odd", weight: 1.5 }, (pen) => pen.arc(...this.place(places, index), 1.3 * size + 2, 0, 2 * Math.PI));
    }
  }

  sheepSize() {
    return clamp(this.run.sheepRadius * this.scale, this.run.side ? 1 : 1.8, 8);
  }

  /** A sheep that is being fetched takes its dog's colour, and is tied to it by a line. */
  drawFetching(frame) {
    const { sheep, dogs, fetchers } = this.run.tracks;
    const [places, dogPlaces] = [rowAt(sheep, frame), rowAt(dogs, frame)];
    rowAt(fetchers, Math.round(frame)).forEach((dog, index) => {
      if (dog < 0) return;
      const [colour, place] = [this.colourOf(dog), this.place(places, index)];
      this.paint({ stroke: colour, weight: 2 }, (pen) => {
        pen.moveTo(...place);
        pen.lineTo(...this.place(dogPlaces, dog));
      });
      this.paint({ fill: colour }, (pen) => pen.arc(...place, 0.7 * this.sheepSize() + 1, 0, 2 * Math.PI));
    });
  }

  /** A dog out of view is drawn hollow at the edge. */
  drawDogs(frame) {
    const { dogs, dogHeadings, arrows } = this.run.tracks;
    const [places, actions] = [rowAt(dogs, frame), rowAt(arrows, Math.floor(frame))];
    const size = clamp(this.width / 70, 6.5, 9.5);
    rowAt(dogHeadings, frame).forEach((heading, dog) => {
      const [x, y] = this.place(places, dog);
      const shown = [clamp(x, size, this.width - size), clamp(y, size, this.height - size)];
      const body = () => this.outline(this.dogOutline, shown, heading, size);
      if (Math.hypot(shown[0] - x, shown[1] - y) > size) return this.paint({ stroke: this.colourOf(dog), weight: 1.5 }, body);
      const [right, up] = actions.subarray(2 * dog);
      if ((right || up) && !this.run.dogColours) this.drawArrow(shown, Math.atan2(up, right), size * (1.6 + 4 * Math.hypot(right, up)));
      this.paint({ fill: this.colourOf(dog), stroke: "ground" }, body);
    });
  }

  drawArrow([x, y], angle, length) {
    const shaftAndHead = [[0, 0], [length - 4, 0], [length - 4, 2.5], [length, 0], [length - 4, -2.5], [length - 4, 0]];
    this.paint({ fill: "ink", stroke: "ink", weight: 1.3 }, () => this.outline(shaftAndHead, [x, y], angle, 1));
  }

  drawLabel() {
    const isBelow = this.run !== this.panes[0];
    this.paint({ fill: "muted" }, (pen) => pen.rect(0, 0, this.width, +isBelow));
    Object.assign(this.pen, { font: `11px ${this.style.fontFamily}`, textAlign: "right" });
    this.pen.fillText(this.run.label, this.width - 12, 18);
  }

  drawScale() {
    const length = roundLength(this.view.width / 6);
    const [right, level] = [this.width - 12, this.height - 12];
    this.paint({ fill: "muted" }, (pen) => pen.rect(right, level, -length * this.scale, 1));
    Object.assign(this.pen, { font: `11px ${this.style.fontFamily}`, textAlign: "right" });
    this.pen.fillText(shortNumber(length), right, level - 5);
  }
}
