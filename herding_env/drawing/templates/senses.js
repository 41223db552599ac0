/** Draws on a `Field` what one dog sees, and its beams. The data is from `senses.senses_data`. */
function drawSenses(field, frame, dog) {
  const { pen, scale, run, pane } = field;
  const { senses, dogColours } = run;
  const [x, y] = field.place(rowAt(pane.tracks.dogs, frame), dog);
  const heading = rowAt(pane.tracks.dogHeadings, frame)[dog];
  const ends = (track) =>
    [...rowAt(track, frame)].map((length, ray, all) => {
      const angle = heading * senses.raysTurn + (2 * Math.PI * ray) / all.length;
      return [x + length * scale * Math.cos(angle), y - length * scale * Math.sin(angle), length];
    });
  const [outline, beams] = [ends(senses.dogs[dog].outline), ends(senses.dogs[dog].beams)];

  if (senses.hidesSheep) {
    pen.save();
    pen.beginPath();
    for (const [right, down] of outline) pen.lineTo(right, down);
    if (outline.length) pen.clip();
    field.paint({ fill: dogColours[dog], opacity: 0.13 }, () => {
      pen.moveTo(x, y);
      pen.arc(x, y, senses.reach * scale, -heading - senses.fieldOfView / 2, -heading + senses.fieldOfView / 2);
    });
    pen.restore();
  }
  field.paint({ stroke: dogColours[dog], weight: 0.7, opacity: 0.45 }, () => {
    for (const [right, down] of beams) {
      pen.moveTo(x, y);
      pen.lineTo(right, down);
    }
  });
  for (const [right, down, length] of beams) {
    if (length < senses.beamRange) field.paint({ fill: dogColours[dog] }, () => pen.arc(right, down, 2, 0, 2 * Math.PI));
  }
}
