/** Odd values that reach the engine. */
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { jobFields } from '../../src/spec/fields.js';
import { operations } from '../../src/spec/operations/index.js';
import { expectStatus, wait } from '../support/caller.js';
import { type Service, start } from '../support/processes.js';
import { agreeingSpecs } from './agreeing-specs.js';

const numRuns = 3 * Number(process.env.NFFT_FUZZ_EXAMPLES ?? 30);
/** `ids` are integers, which inline values are not. */
const notDrawn = ['operation', 'ids', ...Object.keys(jobFields)];

let service: Service;
beforeAll(async () => {
  // A range of frequencies over huge times then meets a limit while it is still cheap.
  service = await start('serve', { NFFT_MAX_ARRAY_BYTES: '10MB' });
});

async function expectFinite(job) {
  const { real, imag = [] } = await service.caller.output(job);
  expect([...real, ...imag].filter((value) => !Number.isFinite(value))).toEqual([]);
}

/** A curve that failed, or that has no peak, has NaN. */
async function expectPlausiblePeriods({ outputs }) {
  const { real } = await service.caller.output({ status: 'completed', error: null, outputs: [outputs.periods] } as any);
  for (let row = 0; row < real.length; row += 4) {
    if (Number.isNaN(real[row])) continue;
    expect(real[row]).toBeGreaterThan(0);
    expect(real[row + 1]).toBeGreaterThanOrEqual(0);
    expect(Math.abs(real[row + 2] - 0.5)).toBeLessThanOrEqual(0.5);
  }
}

describe.each(operations)('$name', ({ name: operation, schema, inputs }) => {
  test('has all its fields and inputs drawn', () => {
    const drawn = fc.sample<any>(agreeingSpecs[operation], { seed: 1, numRuns: 100 });
    const names = new Set(drawn.flatMap((spec) => [...Object.keys(spec), ...Object.keys(spec.inputs)]));
    const wanted = Object.keys({ ...schema.properties, ...inputs });
    expect(wanted.filter((name) => !names.has(name) && !notDrawn.includes(name))).toEqual([]);
  });

  test('gives a finite result or a 422, from one worker', async () => {
    let completed = 0;
    const property = fc.asyncProperty(agreeingSpecs[operation], async (spec) => {
      const answer = await service.caller.submit({ operation, ...spec }, undefined, wait);
      if (answer.status === 422) return;
      const job = expectStatus(answer, 200);
      completed++;
      await (operation === 'periodogram' ? expectPlausiblePeriods : expectFinite)(job);
      // JSON has null for NaN and infinity.
      expect(JSON.stringify(job.report)).not.toMatch(/\bnull\b/);
    });
    await fc.assert(property, { seed: 1, numRuns, endOnFailure: true });
    expect(completed).toBeGreaterThan(numRuns / 10);
    expect(service.records.filter(({ level }) => level >= 50)).toEqual([]);
  });
});
