import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Labels, longestLabel, newHashWords } from '../../src/files/table/labels.js';

const hashWords = newHashWords();
const namesOf = (labels: Labels) => Array.from({ length: labels.count }, (_, code) => labels.bytesOf(code).toString());

test('labels are numbered as they first come, within pieces and across them', () => {
  const name = fc.oneof(
    fc.stringMatching(/^[ab]{0,7}$/),
    fc.string({ unit: 'binary', maxLength: 3 }),
    fc.constant('星'.repeat(longestLabel)),
  );
  const check = (pieces: string[][]) => {
    const all = new Labels(hashWords);
    const codes = pieces.flatMap((names) => {
      const own = new Labels(hashWords);
      const ownCodes = names.map((each) => own.codeOf(each));
      const [packed, half] = [structuredClone(own.packed), own.count >> 1];
      const renumbered = [...all.codesOf(packed, 0, half), ...all.codesOf(packed, half)];
      return ownCodes.map((code) => renumbered[code]);
    });
    const distinct = [...new Set(pieces.flat())];
    expect(namesOf(all)).toEqual(distinct);
    expect(codes).toEqual(pieces.flat().map((each) => distinct.indexOf(each)));
    expect(all.width).toBe(Math.max(0, ...distinct.map((each) => Buffer.byteLength(each))));
  };
  fc.assert(fc.property(fc.array(fc.array(name, { maxLength: 200, size: 'max' })), check), { seed: 1, numRuns: 50 });
});

test('so many labels that some share a hash stay apart', () => {
  const labels = new Labels(hashWords);
  const codes = Array.from({ length: 500_000 }, (_, at) => labels.codeOf((at * 2654435761).toString(36)));
  expect(codes.every((code, at) => code === at)).toBe(true);
});
