import { promisify } from 'node:util';
import { crc32, deflate } from 'node:zlib';
import { glyphHeight, glyphWidth, isInked } from './font.js';

export type Colour = readonly [number, number, number];

const textScale = 2;
export const characterWidth = (glyphWidth + 1) * textScale;
export const textHeight = glyphHeight * textScale;

function pngChunk(type: string, data: Buffer): Buffer {
  const chunk = Buffer.alloc(data.length + 12);
  chunk.writeUInt32BE(data.length);
  chunk.write(type, 4, 'latin1');
  data.copy(chunk, 8);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

/** White RGB pixels to draw on, kept as PNG's unfiltered scan lines. */
export class Canvas {
  readonly width: number;
  readonly height: number;
  readonly #stride: number;
  readonly #lines: Buffer;

  constructor(width: number, height: number) {
    this.width = width;
    this.height = height;
    this.#stride = 1 + 3 * width;
    this.#lines = Buffer.alloc(this.#stride * height, 255);
    for (let y = 0; y < height; y++) this.#lines[y * this.#stride] = 0;
  }

  fill(left: number, top: number, width: number, height: number, colour: Colour): void {
    const [right, bottom] = [Math.min(left + width, this.width), Math.min(top + height, this.height)];
    for (let y = Math.max(top, 0); y < bottom; y++) {
      for (let x = Math.max(left, 0); x < right; x++) {
        for (let channel = 0; channel < 3; channel++)
          this.#lines[y * this.#stride + 1 + 3 * x + channel] = colour[channel];
      }
    }
  }

  /** `anchor` is the share of the text that lies left of `x`. */
  write(text: string, x: number, top: number, anchor: number, colour: Colour): void {
    const start = Math.round(x - anchor * text.length * characterWidth);
    for (let index = 0; index < text.length; index++) {
      for (let pixel = 0; pixel < glyphWidth * glyphHeight; pixel++) {
        const [column, row] = [pixel % glyphWidth, Math.floor(pixel / glyphWidth)];
        if (!isInked(text[index], column, row)) continue;
        this.fill(
          start + index * characterWidth + column * textScale,
          top + row * textScale,
          textScale,
          textScale,
          colour,
        );
      }
    }
  }

  async toPng(): Promise<Buffer> {
    const [bitDepth, truecolour] = [8, 2];
    const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, bitDepth, truecolour, 0, 0, 0]);
    header.writeUInt32BE(this.width, 0);
    header.writeUInt32BE(this.height, 4);
    return Buffer.concat([
      Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
      pngChunk('IHDR', header),
      pngChunk('IDAT', await promisify(deflate)(this.#lines)),
      pngChunk('IEND', Buffer.alloc(0)),
    ]);
  }
}
