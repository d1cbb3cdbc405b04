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

const [rows, modes] = [40_000, [96, 80]];
const random = new Random(1);
const channels = line([2e8, 2.3e8, 2.6e8, 2.9e8]);
const visibilities = inSingle(noise([rows, 4], random));
const weights = inSingle(mapValues(realNoise([rows, 4], random), (value) => Math.max(value + 1, 0)));
const sky = inSingle(realNoise(modes, random));

/** Most baselines are short, as in a real array. The last few lie far out in w, past planes that nothing reaches. */
const uvw = nodesFrom(rows, 3, (row, axis) =>
  axis === 2 && row >= rows - 5 ? 3000 : [240, 240, 700][axis] * (2 * random.uniform() - 1) ** 3,
);
const coverage = { uvw, channels, weights };
const cycle = { ...coverage, visibilities, model: sky };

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
    // A GPU shares only the taps of narrow windows.
    if (backend === 'cpu' || tolerance === 1e-3) expect(settings.planesAtOnce).toBe(8);
  });
});

it('a major cycle is the same with one plane at a time, and on a kept observation', async () => {
  const spec = { ...specFor(1e-4), operation: 'image' };
  const alone = await solve(engine, { ...spec, repeatable: true }, cycle);
  expect(alone.settings.planesAtOnce).toBe(1);

  const stored = Object.fromEntries(Object.entries(cycle).map(([id, values]) => [id, { ...values, id }]));
  for (const cached of [false, true]) {
    const { outputs, settings } = await solve(engine, spec, stored);
    expect(settings.cached).toBe(cached);
    expect(relativeDifference(outputs.image, alone.outputs.image)).toBeLessThan(1e-5);
  }
});

it('a small memory holds one plane', async () => {
  const spec = { ...specFor(1e-3), operation: 'image', verify: 100 };
  const { report, settings } = await solve(ownEngine({ memoryBytes: 4 << 20 }), spec, cycle);
  expect(settings.planesAtOnce).toBe(1);
  expect(report.measuredError).toBeLessThan(1e-3);
});
