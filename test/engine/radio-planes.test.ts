/** A GPU's way through the planes of w: several at a time, and with a stored observation's samples kept in order. */
import { describe, expect, it, vi } from 'vitest';
import { Random } from '../../bench/random.js';
import { relativeDifference } from './exact.js';
import { backend, ownEngine, sharedEngine } from './harness.js';
import { inSingle, mapValues, nodesFrom, noise, realNoise } from './problems.js';
import { line, solve } from './solvers.js';

// The CPU then takes the same way.
vi.stubEnv('NFFT_TEST_GPU_CODE', '1');
const engine = sharedEngine();

// So many visibilities that a GPU too grids them, and does not take the exact sum.
const [rows, channelCount, modes] = [40_000, 16, [96, 96]];
const random = new Random(1);
const channelsOf = (length: number) => line(Array.from({ length }, (_, channel) => 2e8 + (9.6e7 * channel) / length));
const channels = channelsOf(channelCount);
const visibilities = inSingle(noise([rows, channelCount], random));
const weights = inSingle(mapValues(realNoise([rows, channelCount], random), (value) => Math.max(value + 1, 0)));
const sky = inSingle(realNoise(modes, random));

/** Most baselines are short, as in a real array. The last few lie far out in w, past planes that nothing reaches. */
const uvw = nodesFrom(rows, 3, (row, axis) =>
  axis === 2 && row >= rows - 5 ? 3000 : [240, 240, 700][axis] * (2 * random.uniform() - 1) ** 3,
);
const coverage = { uvw, channels, weights };

const specFor = (tolerance: number) => ({
  pixelSize: [0.002, 0.002],
  precision: tolerance < 1e-5 ? 'double' : 'single',
  tolerance,
});

describe.each([1e-1, 1e-2, 1e-3, 1e-4, 1e-6, 1e-9])('the tolerance %d', (tolerance) => {
  it.each([
    ['an image', { operation: 'image', modes }, { ...coverage, visibilities }],
    ['a prediction', { operation: 'predict' }, { ...coverage, image: sky }],
  ])('is met by %s', async (_, spec, arrays) => {
    const { report, settings } = await solve(engine, { ...specFor(tolerance), ...spec, verify: 100 }, arrays);
    expect(report.measuredError).toBeLessThan(tolerance);
    expect(settings.planes).toBeGreaterThan(8);
    // Most of these bins are too small for a GPU to sort, and so to share their taps.
    if (backend === 'cpu') expect(settings.planesAtOnce).toBe(8);
  });
});

it('a major cycle is the same with one plane at a time, and on a kept observation', async () => {
  const spec = { ...specFor(1e-3), operation: 'image' };
  const manyChannels = 100;
  const cycle = {
    uvw: nodesFrom(rows, 3, (_, axis) => [240, 240, 500][axis] * (2 * random.uniform() - 1)),
    channels: channelsOf(manyChannels),
    visibilities: inSingle(noise([rows, manyChannels], random)),
    weights: inSingle(mapValues(realNoise([rows, manyChannels], random), Math.abs)),
    model: sky,
  };
  const alone = await solve(engine, { ...spec, repeatable: true }, cycle);
  expect(alone.settings.planesAtOnce).toBe(1);

  const stored = Object.fromEntries(Object.entries(cycle).map(([id, values]) => [id, { ...values, id }]));
  for (const cached of [false, true]) {
    const { outputs, settings } = await solve(engine, spec, stored);
    expect(settings).toMatchObject({ cached, planesAtOnce: 8 });
    expect(settings.planes).toBeGreaterThan(8);
    expect(relativeDifference(outputs.image, alone.outputs.image)).toBeLessThan(1e-5);
  }
});

it.each([1e-3, 1e-4])('rows that no visibility reaches may hold anything (%d)', async (tolerance) => {
  const own = ownEngine();
  const spec = { ...specFor(tolerance), operation: 'predict', verify: 2000 };
  const narrow = nodesFrom(rows, 3, (_, axis) => [60, 255, 50][axis] * (2 * random.uniform() - 1));
  // With u and v swapped the plan is the same, and all rows are in use. This leaves huge values in their memory.
  const swapped = mapValues(narrow, (_, at) => narrow.real[at + [1, -1, 0][at % 3]]);
  await solve(own, spec, { channels, uvw: swapped, image: inSingle(mapValues(sky, (value) => 1e15 * value)) });

  const { report, settings } = await solve(own, spec, { channels, uvw: narrow, image: sky });
  expect(settings.kernel).toMatch(backend === 'cpu' ? 'tiles' : 'sweep');
  expect(report.measuredError).toBeLessThan(tolerance);
});

it('a small memory holds one plane', async () => {
  const spec = { ...specFor(1e-3), operation: 'image', modes, verify: 100 };
  const { report, settings } = await solve(ownEngine({ memoryBytes: 4 << 20 }), spec, { ...coverage, visibilities });
  expect(settings.planesAtOnce).toBe(1);
  expect(report.measuredError).toBeLessThan(1e-3);
});
