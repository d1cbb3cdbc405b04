/** Pictures as the API draws them. */
import { createCanvas, loadImage } from '@napi-rs/canvas';
import { beforeAll, expect, test } from 'vitest';
import { sizes } from '../../src/picture/draw.js';
import { type Caller, expectProblem, expectStatus } from '../support/caller.js';
import { start } from '../support/processes.js';
import { transform } from '../support/transforms.js';

let caller: Caller;

beforeAll(async () => {
  ({ caller } = await start('serve'));
});

async function picture({ id }: { id: string }, query = '') {
  const answer = await caller.get(`/v1/jobs/${id}/picture?${query}`);
  expectStatus(answer, 200);
  const image = await loadImage(answer.bytes);
  const context = createCanvas(image.width, image.height).getContext('2d');
  context.drawImage(image, 0, 0);
  const reds = (x: number, y: number, width = 1, height = 1) =>
    [...context.getImageData(x, y, width, height).data].filter((_, at) => at % 4 === 0);
  return { width: image.width, height: image.height, reds };
}

test.each([
  [[8, 16], 'centered'],
  [[3, 8, 16], 'fft'],
])('%j modes, %s, have a point where it belongs, and a scale beside them', async (modes, modeOrder) => {
  const count = modes.reduce((product, size) => product * size);
  const lattice = Array.from({ length: count }, (_, at) => [(at >> 7) / 3, ((at >> 4) & 7) / 8, (at & 15) / 16]);
  const angles = lattice.map(([, y, x]) => -2 * Math.PI * (2 * y - 5 * x));
  const inputs = {
    nodes: { shape: [count, modes.length], real: lattice.flatMap((node) => node.slice(-modes.length)) },
    samples: { shape: [count], real: angles.map(Math.cos), imag: angles.map(Math.sin) },
  };
  const job = await caller.run({ operation: 'adjoint', modes, modeOrder, units: 'cycles', inputs });
  const { reds } = await picture(job);
  const [left, top, cell] = [sizes.margin.left, sizes.title + sizes.margin.top, sizes.image / 16];
  const row = listOfCells((column) => reds(left + (column + 0.5) * cell, top + (4 + 2.5) * cell)[0]);
  expect(row).toEqual(listOfCells((column) => (column === 8 - 5 ? 255 : 0)));
  const scale = reds(left + sizes.image + sizes.margin.right + 5, top, 1, 8 * cell);
  expect([scale[0], scale[4 * cell], scale.at(-1)]).toEqual([255, 127, 0]);
  expectProblem(await caller.get(`/v1/jobs/${job.id}/picture?view=residuals`), 404, 'not_found');
  expectProblem(await caller.get(`/v1/jobs/${job.id}/picture?slice=3`), 400, 'invalid_spec', /^slice: expected 0/);
});

const listOfCells = (red: (column: number) => number) => Array.from({ length: 16 }, (_, column) => red(column));

test("a label is written in the package's own font, as plain text that stays within the picture", async () => {
  const titleOf = async (label: string) => {
    const { width, reds } = await picture(await caller.run({ ...transform().inline, label }));
    expect([...reds(0, 0, 8, sizes.title), ...reds(width - 8, 0, 8, sizes.title)].every((red) => red === 255)).toBe(
      true,
    );
    return reds(0, 0, width, sizes.title).reduce((ink, red) => ink + 255 - red, 0);
  };
  // With no font for them, two letters would be the same empty box.
  expect(await titleOf('Ж')).toBeGreaterThan(await titleOf('ι'));
  expect(await titleOf('<b>a</b>')).toBeGreaterThan(3 * (await titleOf('a')));
  expect(await titleOf('W'.repeat(200))).toBeGreaterThan(0);
});

test("a curve's spectrum is the same whether the job kept it or not", async () => {
  const times = Array.from({ length: 200 }, (_, at) => (at % 100) + Math.sin(at * at) / 2);
  const vector = (real: number[]) => ({ shape: [real.length], real });
  const values = times.map((time, at) => Math.sin(time * (at < 100 ? 2 : 5)) + Math.cos(at * at) / 5);
  const inputs = { times: vector(times), values: vector(values), offsets: vector([0, 100, 200]) };
  const spec = { operation: 'periodogram', frequencies: { max: 1 }, inputs };
  const pixels = async (power: boolean, item: number) => {
    const { width, height, reds } = await picture(await caller.run({ ...spec, power }), `item=${item}`);
    expect(height).toBe(sizes.title + 2 * sizes.plot.height);
    return reds(0, sizes.title, width, height - sizes.title);
  };
  const [fresh, kept, other] = [await pixels(false, 1), await pixels(true, 1), await pixels(false, 0)];
  const differences = (reds: number[]) => reds.filter((red, at) => Math.abs(red - fresh[at]) > 100).length;
  expect(differences(kept)).toBe(0);
  expect(differences(other)).toBeGreaterThan(1000);
});
