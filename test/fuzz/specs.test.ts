/** Specs whose shapes agree, which schemathesis hardly ever draws, so that odd values reach the engine. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { elementCount } from '../../src/spec/dtype.js';
import { wait } from '../support/caller.js';
import { start } from '../support/processes.js';

const plain = fc.double({ min: -0.5, max: 0.5, noNaN: true });
const anyFinite = fc.double({ noNaN: true, noDefaultInfinity: true });

const inline = (shape: number[], values: fc.Arbitrary<number>) =>
  fc.record({
    shape: fc.constant(shape),
    real: fc.array(values, { minLength: elementCount(shape), maxLength: elementCount(shape) }),
  });

const window = fc.record({
  kind: fc.constant('gaussian'),
  cutOff: fc.integer({ min: 1, max: 16 }),
  fastGaussian: fc.boolean(),
  oversampling: fc.double({ min: 1.25, max: 4, noNaN: true }),
});

const options = fc.record(
  {
    precision: fc.constantFrom('single', 'double'),
    units: fc.constantFrom('cycles', 'radians', 'pixels'),
    sign: fc.constantFrom(-1, 1),
    modeOrder: fc.constantFrom('centered', 'fft'),
    verify: fc.constantFrom(0, 1, 1_000_000),
  },
  { requiredKeys: [] },
);
const accuracy = fc.oneof(
  fc.record({ window }),
  fc.record({ tolerance: fc.constantFrom(0.1, 1e-7, 1e-13), method: fc.constantFrom('fast', 'direct') }),
);

const specs = fc
  .record({
    forward: fc.boolean(),
    modes: fc.array(fc.integer({ min: 1, max: 7 }), { minLength: 1, maxLength: 3 }),
    axes: fc.array(fc.nat(4), { minLength: 1, maxLength: 2 }),
    batch: fc.array(fc.integer({ min: 1, max: 2 }), { maxLength: 2 }),
    positions: fc.constantFrom(plain, plain, anyFinite),
    values: fc.constantFrom(plain, plain, anyFinite),
  })
  .chain(({ forward, modes, axes, batch, positions, values }) => {
    const nodes = inline([...axes, modes.length], positions);
    const inputs = forward
      ? fc.record({ nodes, coefficients: inline([...batch, ...modes], values) })
      : fc.record({ nodes, samples: inline([...batch, ...axes], values), weights: inline(axes, values) });
    return fc.tuple(
      fc.record({ operation: fc.constant(forward ? 'forward' : 'adjoint'), modes: fc.constant(modes), inputs }),
      options,
      accuracy,
    );
  })
  .map((parts) => Object.assign({}, ...parts));

test('each gets a finite result or a 422, from one worker', async () => {
  const service = await start('serve');
  const property = fc.asyncProperty(specs, async (spec) => {
    const { status, body } = await service.caller.submit(spec, undefined, wait);
    if (status === 422) return;
    const { real, imag = [] } = await service.caller.output(body);
    expect([...real, ...imag].filter((value) => !Number.isFinite(value))).toEqual([]);
    expect(body.report.measuredError).not.toBeNull();
  });
  await fc.assert(property, { seed: 1, numRuns: 10 * Number(process.env.NFFT_FUZZ_EXAMPLES ?? 30) });
  expect(service.records.filter(({ level }) => level >= 50)).toEqual([]);
});
