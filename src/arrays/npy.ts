/** The header of NumPy's .npy format, versions 1 to 3. */

import { type ArrayLayout, dataBytes, formatShape, isNumberDescr, maxRank } from '../spec/dtype.js';
import { quote, ServiceError } from '../spec/errors.js';

export interface NpyHeader extends ArrayLayout {
  /** Where the values start. */
  offset: number;
}

export const maxHeaderBytes = 65_536;
const magic = Buffer.from('\x93NUMPY', 'latin1');
const alignment = 64;

function invalid(detail: string): ServiceError {
  return new ServiceError('invalid_array', detail);
}

/** Reads the header from a file's first bytes; undefined when it needs more of them. */
export function parseNpyHeader(start: Buffer): NpyHeader | undefined {
  const dictionary = readNpyDictionary(start);
  return dictionary && { ...parseDictionary(dictionary.text), offset: dictionary.offset };
}

/** The header's text, and where the values start. */
export function readNpyDictionary(start: Buffer): { text: string; offset: number } | undefined {
  const known = Math.min(start.length, magic.length);
  if (!start.subarray(0, known).equals(magic.subarray(0, known))) {
    throw invalid(`expected a .npy file, as numpy.save writes; this starts ${quote(start.toString('latin1', 0, 12))}`);
  }
  if (start.length < 12) return undefined;
  const [major, minor] = start.subarray(6, 8);
  if (major < 1 || major > 3 || minor !== 0) throw invalid(`expected .npy version 1.0 to 3.0, got ${major}.${minor}`);
  const lengthBytes = major === 1 ? 2 : 4;
  const textBytes = start.readUIntLE(8, lengthBytes);
  if (textBytes > maxHeaderBytes) {
    throw invalid(`expected a .npy header of at most ${maxHeaderBytes} bytes, got ${textBytes}`);
  }
  const offset = 8 + lengthBytes + textBytes;
  if (start.length < offset) return undefined;
  return { text: start.toString(major === 3 ? 'utf8' : 'latin1', 8 + lengthBytes, offset), offset };
}

/** The header is a Python dictionary with three keys, in any order and either kind of quotes. */
function parseDictionary(header: string): ArrayLayout {
  const text = header.trim().replaceAll('"', "'").replace(/\s+/g, ' ');
  if (/'descr' ?: ?[[(]/.test(text)) {
    throw invalid('expected an array of numbers, got a structured array; save each of its fields as an array');
  }
  const values = new Map<string, string>();
  const rest = text.replace(
    /'(descr|fortran_order|shape)' ?: ?('[^']*'|True|False|\([\dL, ]*\)) ?,?/g,
    (entry, key, value) => {
      if (values.has(key)) return entry;
      values.set(key, value);
      return '';
    },
  );
  const descr = values.get('descr')?.match(/^'(.*)'$/)?.[1];
  const order = values.get('fortran_order');
  const axes = values.get('shape')?.match(/^\((.*)\)$/)?.[1];
  if (!/^\{ *\}$/.test(rest) || descr === undefined || axes === undefined || (order !== 'True' && order !== 'False')) {
    throw invalid(`expected a .npy header with descr, fortran_order and shape, got ${quote(text)}`);
  }
  const layout = { descr: checkDescr(descr), shape: parseShape(axes), fortranOrder: order === 'True' };
  if (!Number.isSafeInteger(dataBytes(layout))) throw invalid(`the shape ${formatShape(layout.shape)} is too large`);
  return layout;
}

function checkDescr(descr: string): string {
  if (isNumberDescr(descr)) return descr;
  if (/^.?O/.test(descr))
    throw invalid('expected an array of numbers, got pickled Python objects, which are never loaded');
  throw invalid(`expected an array of numbers, got the type ${quote(descr)}`);
}

function parseShape(text: string): number[] {
  const axes = text.split(',').map((axis) => axis.trim());
  if (axes.at(-1) === '') axes.pop();
  if (axes.length > maxRank) throw invalid(`expected at most ${maxRank} axes, got ${axes.length}`);
  // Python 2 wrote long integers as 10L.
  if (!axes.every((axis) => /^\d{1,15}L?$/.test(axis))) throw invalid(`expected a shape, got ${quote(`(${text})`)}`);
  return axes.map((axis) => Number.parseInt(axis, 10));
}

/** A version 1 header. Its length, a multiple of 64, is the offset of the values. */
export function encodeNpyHeader({ descr, shape, fortranOrder }: ArrayLayout): Buffer {
  const text = `{'descr': '${descr}', 'fortran_order': ${fortranOrder ? 'True' : 'False'}, 'shape': ${formatShape(shape)}, }`;
  const header = Buffer.alloc(Math.ceil((10 + text.length + 1) / alignment) * alignment, ' ');
  magic.copy(header);
  header.set([1, 0], 6);
  header.writeUInt16LE(header.length - 10, 8);
  header.write(text, 10, 'latin1');
  header.write('\n', header.length - 1);
  return header;
}

export function fileBytes(header: NpyHeader): number {
  return header.offset + dataBytes(header);
}

/** Checks that a file of `bytes` bytes holds exactly the array that its header announces. */
export function checkNpyLength(header: NpyHeader | undefined, bytes: number): asserts header is NpyHeader {
  if (!header) {
    throw invalid(
      bytes === 0
        ? 'expected a .npy file, got no bytes'
        : `the .npy file is truncated in its header, at ${bytes} bytes`,
    );
  }
  const expected = fileBytes(header);
  if (bytes === expected) return;
  const array = `a ${header.descr} array of shape ${formatShape(header.shape)} takes ${expected} bytes`;
  if (bytes < expected) throw invalid(`the .npy file is truncated: ${array}, got ${bytes}`);
  throw invalid(`the .npy file goes on after its array: ${array}; send one array in a file`);
}
