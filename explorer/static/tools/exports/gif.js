/** A looping GIF, a frame at a time. It is encoded here so that a whole class's GIFs cost the server nothing. */

const UNCHANGED = 255; // the transparent index, through which the frame before shows
const CLEAR = 256;
const END = 257;
const MOST_CODES = 4096;
const BLOCK_BYTES = 255;

const ascii = (/** @type {string} */ text) => new TextEncoder().encode(text);
const short = (/** @type {number} */ value) => [value & 255, value >> 8];
const channels = (/** @type {number} */ colour) => [colour & 255, (colour >> 8) & 255, (colour >> 16) & 255];

/**
 * @param {number[]} colour
 * @param {number[][]} table
 * @returns {[number, number]} The index of the table's nearest entry, and its squared distance.
 */
function nearest([red, green, blue], table) {
  let [best, least] = [0, Infinity];
  for (let index = 0; index < table.length; index++) {
    const entry = table[index];
    const distance = (red - entry[0]) ** 2 + (green - entry[1]) ** 2 + (blue - entry[2]) ** 2;
    if (distance < least) [best, least] = [index, distance];
  }
  return [best, least];
}

/**
 * The commonest colours come first, so flat areas stay exact; a colour close to an earlier one is dropped.
 * @param {Map<number, number>} counts
 * @returns {number[][]}
 */
function colourTable(counts) {
  const colours = [...counts].sort((a, b) => b[1] - a[1]).map(([colour]) => channels(colour));
  for (let close = 2; ; close *= 2) {
    const table = [];
    for (const colour of colours) {
      if (nearest(colour, table)[1] > close) table.push(colour);
      if (table.length > UNCHANGED) break;
    }
    if (table.length <= UNCHANGED) return table;
  }
}

/**
 * @param {Uint8Array} indices
 * @returns {Uint8Array} Their LZW codes, packed from the lowest bit.
 */
function compress(indices) {
  const bytes = [];
  const longer = new Map(); // a string's code and one more index, to the code of both
  let [width, waiting, waitingBits] = [9, 0, 0];
  const write = (/** @type {number} */ code) => {
    waiting |= code << waitingBits;
    for (waitingBits += width; waitingBits >= 8; waitingBits -= 8, waiting >>= 8) bytes.push(waiting & 255);
    if (END + 1 + longer.size === 1 << width && 1 << width < MOST_CODES) width++;
  };
  write(CLEAR);
  let code = indices[0];
  for (let position = 1; position < indices.length; position++) {
    const key = (code << 8) | indices[position];
    const known = longer.get(key);
    if (known) {
      code = known;
      continue;
    }
    write(code);
    code = indices[position];
    if (END + 1 + longer.size < MOST_CODES) longer.set(key, END + 1 + longer.size);
    else {
      write(CLEAR);
      longer.clear();
      width = 9;
    }
  }
  write(code);
  write(END);
  return Uint8Array.from(waitingBits > 0 ? [...bytes, waiting] : bytes);
}

export class Gif {
  /** @type {Uint32Array | null} */
  #before = null;
  /** @type {Uint8Array[]} */
  #parts = [];

  /**
   * @param {HTMLCanvasElement} canvas  Opaque, and the same size for every frame.
   * @param {number} milliseconds
   */
  add(canvas, milliseconds) {
    const { width, height } = canvas;
    const size = [...short(width), ...short(height)];
    const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, width, height).data.buffer);
    if (!this.#before) {
      const loopForever = [0x21, 0xff, 11, ...ascii("NETSCAPE2.0"), 3, 1, 0, 0, 0];
      this.#parts.push(Uint8Array.of(...ascii("GIF89a"), ...size, 0x70, 0, 0, ...loopForever));
    }
    const before = this.#before ?? new Uint32Array(pixels.length);
    const changed = [];
    const counts = new Map();
    for (let position = 0; position < pixels.length; position++) {
      if (pixels[position] === before[position]) continue;
      changed.push(position);
      const colour = pixels[position] & 0xffffff;
      counts.set(colour, (counts.get(colour) ?? 0) + 1);
    }
    const table = colourTable(counts);
    const indexOf = new Map(
      [...counts.keys()].map((colour) => [colour, nearest(channels(colour), table)[0]]),
    );
    const indices = new Uint8Array(pixels.length).fill(UNCHANGED);
    for (const position of changed) indices[position] = indexOf.get(pixels[position] & 0xffffff);
    this.#before = pixels;

    const keptAndTransparent = [0x21, 0xf9, 4, 0x05, ...short(Math.round(milliseconds / 10)), UNCHANGED, 0];
    const wholeWithOwnTable = [0x2c, 0, 0, 0, 0, ...size, 0x87];
    const tableBytes = new Uint8Array(3 * 256);
    tableBytes.set(table.flat());
    this.#parts.push(Uint8Array.of(...keptAndTransparent, ...wholeWithOwnTable, ...tableBytes, 8));
    const codes = compress(indices);
    for (let start = 0; start < codes.length; start += BLOCK_BYTES) {
      const block = codes.subarray(start, start + BLOCK_BYTES);
      this.#parts.push(Uint8Array.of(block.length, ...block));
    }
    this.#parts.push(Uint8Array.of(0));
  }

  /** @returns {Blob} */
  finish() {
    return new Blob([...this.#parts, ascii(";")], { type: "image/gif" });
  }
}
