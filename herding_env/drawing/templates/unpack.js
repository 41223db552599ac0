/** Undoes `packing.pack`. A track has `values`, a row of `columns` numbers for each of `frames`. */
async function unpack({ frames, step, text, ...rest }) {
  const deflated = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const inflated = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(inflated).arrayBuffer());
  const values = new Float64Array(planes.length / 4);
  const columns = values.length / frames;
  for (let column = 0, at = 0; column < columns; column++) {
    for (let frame = 0, count = 0; frame < frames; frame++, at++) {
      let folded = 0;
      for (let plane = 3; plane >= 0; plane--) folded = 256 * folded + planes[plane * values.length + at];
      count += folded % 2 ? -(folded + 1) / 2 : folded / 2;
      values[frame * columns + column] = count * step;
    }
  }
  return { values, frames, columns, ...rest };
}

/** Replaces each packed track in `data`, at any depth. */
async function unpackAll(data) {
  if (typeof data !== "object" || !data) return data;
  if (typeof data.text === "string" && "frames" in data) return unpack(data);
  await Promise.all(Object.keys(data).map(async (key) => (data[key] = await unpackAll(data[key]))));
  return data;
}

/** A track's row at `frame`, which may lie between two. */
function rowAt({ values, frames, columns }, frame) {
  const before = Math.floor(frame);
  const after = Math.min(before + 1, frames - 1);
  const row = values.subarray(before * columns, (before + 1) * columns);
  return row.map((value, column) => value + (frame - before) * (values[after * columns + column] - value));
}
