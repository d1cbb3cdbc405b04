import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkNpyLength, encodeNpyHeader, parseNpyHeader } from '../../src/arrays/npy.js';
import { decodeNpy, encodeNpy } from '../../src/arrays/values.js';
import { dataBytes } from '../../src/spec/dtype.js';
import { ServiceError } from '../../src/spec/errors.js';

function npy(dictionary: string, hex = '', version = 1) {
  const length = Buffer.alloc(version === 1 ? 2 : 4);
  length.writeUIntLE(dictionary.length, 0, length.length);
  const start = Buffer.from(`\x93NUMPY${String.fromCharCode(version)}\0`, 'latin1');
  return Buffer.concat([start, length, Buffer.from(dictionary, 'latin1'), Buffer.from(hex, 'hex')]);
}

const dictionary = (descr: string, shape: string, order = 'False') =>
  `{'descr': '${descr}', 'fortran_order': ${order}, 'shape': ${shape}, }\n`;

describe('headers', () => {
  test.each([1, 2, 3])('version %i', (version) => {
    const file = npy(dictionary('<f8', '(3, 2)'), '', version);
    expect(parseNpyHeader(file)).toEqual({ descr: '<f8', shape: [3, 2], fortranOrder: false, offset: file.length });
  });

  test.each([
    ['{"shape":(3,2),"fortran_order":True,"descr":"<f8"}', [3, 2]],
    [dictionary('<f8', '(3L, 2L)', 'True'), [3, 2]],
    [dictionary('<f8', '()', 'True'), []],
  ])('as other writers spell them: %s', (text, shape) => {
    expect(parseNpyHeader(npy(text))).toMatchObject({ shape, fortranOrder: true });
  });

  test('ours read back, aligned to 64 bytes, and no shorter part of one is taken for a header', () => {
    const layouts = fc.record({
      descr: fc.constantFrom('<f8', '>c8', '|u1'),
      shape: fc.array(fc.nat(40), { maxLength: 8 }),
      fortranOrder: fc.boolean(),
    });
    const property = fc.property(layouts, fc.nat(), (layout, cut) => {
      const header = encodeNpyHeader(layout);
      expect(header.length % 64).toBe(0);
      expect(parseNpyHeader(header)).toEqual({ ...layout, offset: header.length });
      expect(parseNpyHeader(header.subarray(0, cut % header.length))).toBeUndefined();
    });
    fc.assert(property, { seed: 1 });
  });

  test.each([
    [Buffer.from('time,value\n1,2\n'), /expected a \.npy file.*time,value/],
    [npy(dictionary('|O', '(3,)')), /pickled/],
    [npy(dictionary('<U5', '(3,)')), /expected an array of numbers.*<U5/],
    [npy("{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (3,)}"), /structured/],
    [npy(dictionary('<f8', '(-3,)')), /expected a \.npy header/],
    [npy(dictionary('<f8', '(3,,4)')), /expected a shape/],
    [npy(dictionary('<f8', `(${'1,'.repeat(33)})`)), /at most 32 axes, got 33/],
    [npy(dictionary('<f8', '(99999999999, 99999999999)')), /too large/],
    [npy(dictionary('<f8', "(3,), 'shape': (4,)")), /expected a \.npy header/],
    [npy(dictionary('<f8', '(3,)'), '', 4), /version 1.0 to 3.0, got 4.0/],
    [npy(' '.repeat(70_000), '', 2), /header of at most/],
  ])('refusal %#', (file, message) => {
    expect(() => parseNpyHeader(file)).toThrow(message);
  });

  test('a damaged file is refused, or read as an array of exactly its size', () => {
    const original = encodeNpy({ shape: [2, 3], real: [1, 2, 3, 4, 5, 6] });
    const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from("0123456789(),'{}:<>L ")));
    const edits = fc.array(fc.tuple(fc.nat(80), byte), { minLength: 1, maxLength: 4 });
    const property = fc.property(edits, fc.option(fc.nat(original.length)), (changes, cut) => {
      const file = Buffer.from(original.subarray(0, cut ?? undefined));
      for (const [at, value] of changes) file[at] = value;
      let header: ReturnType<typeof parseNpyHeader>;
      try {
        header = parseNpyHeader(file);
        checkNpyLength(header, file.length);
      } catch (error) {
        return error instanceof ServiceError && error.code === 'invalid_array';
      }
      return header.offset + dataBytes(header) === file.length && decodeNpy(file).shape.every(Number.isSafeInteger);
    });
    fc.assert(property, { seed: 2, numRuns: 20_000 });
  });
});

describe('values', () => {
  test.each([
    ['|b1', '0100', [1, 0]],
    ['|i1', 'ff02', [-1, 2]],
    ['>i2', 'fffe0100', [-2, 256]],
    ['<u4', 'ffffffff01000000', [2 ** 32 - 1, 1]],
    ['<i8', 'fdffffffffffffff0000000001000000', [-3, 2 ** 32]],
    ['<f2', '00c10100', [-2.5, 2 ** -24]],
    ['>f4', '3fc00000c1200000', [1.5, -10]],
    ['<f16', '00000000000000c0ff3f00000000000000000000000000a002c0000000000000', [1.5, -10]],
  ])('%s', (descr, hex, values) => {
    expect([...decodeNpy(npy(dictionary(descr, '(2,)'), hex)).real]).toEqual(values);
  });

  test('Fortran order comes out in C order', () => {
    const file = npy(dictionary('|u1', '(2, 3, 2)', 'True'), '00060208040a01070309050b');
    expect([...decodeNpy(file).real]).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
  });

  test.each(['single', 'double'] as const)('complex values in %s precision read back', (precision) => {
    const { real, imag } = decodeNpy(encodeNpy({ shape: [2], real: [1, -2], imag: [0.5, 4] }, precision));
    expect([[...real], [...(imag ?? [])]]).toEqual([
      [1, -2],
      [0.5, 4],
    ]);
  });
});
