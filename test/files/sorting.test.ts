/** Bringing each curve's rows together. From dist, since threads load the steps by their compiled names. */
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Random } from '../../bench/random.js';
import { decodeNpy } from '../../dist/arrays/values.js';
import { PieceGrouper } from '../../dist/files/curves/grouper.js';
import { CurveSorter } from '../../dist/files/curves/sorter.js';
import { Spool } from '../../dist/files/table/spool.js';

const count = (length: number) => Array.from({ length }, (_, at) => at);
const sortedRows = (curves: number[]) => count(curves.length).sort((a, b) => curves[a] - curves[b]);

/** A column of each width, all of which tell the row. */
const columnsOf = (rows: number[]) => ({
  bands: new Uint16Array(rows),
  times: new Float32Array(rows),
  values: new Float64Array(rows),
});

function grouped(curves: number[], curveCount: number, firstRow = 0) {
  const grouper = new PieceGrouper(0);
  for (const [row, curve] of curves.entries()) grouper.set(row, curve);
  return grouper.group(columnsOf(curves.map((_, row) => firstRow + row)), curves.length, curveCount);
}

async function sorterOf(curves: number[], pieceRows: number, newSpool) {
  const [sorter, curveCount] = [new CurveSorter(newSpool), curves.reduce((a, b) => Math.max(a, b)) + 1];
  for (let at = 0; at < curves.length; at += pieceRows) {
    const piece = grouped(curves.slice(at, at + pieceRows), curveCount, at);
    await sorter.add({ ...piece, checksums: {}, curves: new Uint32Array(count(curveCount)) }, curveCount);
  }
  return sorter;
}

async function expectSorted(sorter, curves: number[]) {
  for (const [name, expected] of Object.entries(columnsOf(sortedRows(curves)))) {
    const pieces = [];
    for await (const piece of sorter.files[name].pieces()) pieces.push(piece);
    const file = Buffer.concat(pieces);
    const { real } = decodeNpy(file);
    expect([real.length, expected.findIndex((row, at) => row !== real[at])], name).toEqual([curves.length, -1]);
    expect(sorter.files[name].checksum).toBe(crc32(file));
  }
}

/** Spools that keep half of what they are asked to in memory. */
function spoolsOf(random: Random) {
  return () => Object.assign(new Spool({ admit() {} }), { mayKeep: () => random.uniform() < 0.5 });
}

test('a piece is grouped by curve, whichever curves have no rows', () => {
  const check = (ordered: number[], others: number[]) => {
    const curves = [...ordered.sort((a, b) => a - b), ...others];
    const { columns, counts, wereGrouped } = grouped(curves, 10);
    expect(columns).toEqual(columnsOf(sortedRows(curves)));
    expect([...counts]).toEqual(count(10).map((curve) => curves.filter((each) => each === curve).length));
    expect(wereGrouped).toBe(sortedRows(curves).every((row, at) => row === at));
  };
  fc.assert(fc.property(fc.array(fc.nat(8)), fc.array(fc.nat(8), { maxLength: 5 }), check), { seed: 3, numRuns: 500 });
});

test.each([1, 7, 64, 10_000])('rows are sorted through windows of %i, in memory or not', async (windowRows) => {
  const random = new Random(windowRows);
  // The first piece comes in order, and so is in its files by the time that the others do not.
  const curves = count(500).map((at) => (at < 125 ? Math.floor(at / 10) : Math.floor(20 * random.uniform() ** 2)));
  const sorter = await sorterOf(curves, 125, spoolsOf(random));
  await sorter.sort(windowRows);
  await expectSorted(sorter, curves);
});

test('threads sort a long table', async () => {
  const random = new Random(1);
  const curves = count(300_001).map(() => Math.floor(5000 * random.uniform() ** 3));
  const sorter = await sorterOf(curves, 40_001, spoolsOf(random));
  await sorter.sort();
  await expectSorted(sorter, curves);
});

test('threads sort two grouped tables that follow each other, and a piece with no rows', async () => {
  const curves = count(300_000).map((at) => Math.floor((at % 150_000) / 50));
  const sorter = await sorterOf(curves, 20_000, spoolsOf(new Random(2)));
  await sorter.add({ ...grouped([], 0), checksums: {}, curves: new Uint32Array(0) }, 3000);
  await sorter.sort();
  await expectSorted(sorter, curves);
});

test('a row that comes late does not make the arrays count twice', async () => {
  let bytes = 0;
  const admitToArrays = (more: number) => (bytes += more);
  const curves = [...count(1000), 0];
  const sorter = await sorterOf(curves, 500, (options) => new Spool({ admit: options ? admitToArrays : () => {} }));
  await sorter.sort();
  await expectSorted(sorter, curves);
  expect(bytes).toBe(Object.values(sorter.files).reduce((sum, { spool }) => sum + spool.size, 0));
});
