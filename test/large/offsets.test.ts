/** Needs about 60 GB on the device and 20 GB in the temporary folder, so it runs only under `npm run test:large`. */
import { expect, it } from 'vitest';
import { ownEngine, stage } from '../engine/harness.js';
import { makeProblem } from '../engine/problems.js';

it.each([[[1300, 1300, 1300]], [[1_750_000_000]]])('offsets past 2³¹ elements work with %j modes', async (modes) => {
  const engine = ownEngine({ threads: 12 });
  const settings = { precision: 'single', tolerance: 1e-3 } as const;
  const files = stage(makeProblem({ operation: 'adjoint', modes, count: 200_000 }));
  const adjoint = files.prepare({ ...settings, verify: 500 }).request;
  const there = await engine.run(adjoint);
  expect(there.settings.grid!.reduce((cells, length) => cells * length)).toBeGreaterThan(2 ** 31);
  expect(there.report.measuredError).toBeLessThan(settings.tolerance);

  const coefficients = { ...adjoint.outputs.coefficients!, descr: '<c8', shape: modes, fortranOrder: false };
  const back = await engine.run({
    ...adjoint,
    operation: 'forward',
    sign: -1,
    verify: 50,
    inputs: { nodes: adjoint.inputs.nodes, coefficients },
    outputs: { samples: files.prepare(settings).request.outputs.coefficients },
  });
  expect(back.settings.method).toBe('fast');
  expect(back.report.measuredError).toBeLessThan(settings.tolerance);
});
