/** How the command line shows a solver's report, of today's jobs and of those in format 1. */
import { expect, test } from 'vitest';
import { curveFailures, describeJob } from '../../src/cli/jobs/report.js';

const jobWith = (report: object, outputs = {}) => ({
  id: 'id',
  status: 'completed',
  spec: {},
  settings: {},
  timings: {},
  outputs,
  report,
});
const listOf = (length: number, item: (index: number) => unknown) => Array.from({ length }, (_, index) => item(index));
const curveErrors = listOf(100, (curve) => ({ curve, code: 'invalid_input', detail: 'constant' }));
const residuals = listOf(1000, (step) => 1e-3 / (step + 1));

test('failed curves are counted beyond those that the report lists', () => {
  const job = jobWith({ curveErrors, failedCurves: 5000 });
  expect(curveFailures(job)).toMatch(/\nand 4990 more curves$/);
  expect(describeJob(job)).toContain('failed curves: 5000');
  expect(curveFailures(jobWith({ curveErrors }))).toMatch(/\nand 90 more curves$/);
});

test('steps are counted beyond those that the report lists', () => {
  expect(describeJob(jobWith({ residuals, steps: 2500, converged: false }))).toContain(
    'not converged after 2500 steps: residual 1.00e-6',
  );
  expect(describeJob(jobWith({ residuals, converged: true }))).toContain('\nconverged after 1000 steps');
});

test.each([
  [{ penalty: {} }, 1e-3, 'stopped'],
  [{ penalty: {} }, 0.1, 'not converged'],
  [{ penalty: {}, residual: 1e-4 }, 1e-3, 'not converged'],
  [{ residual: 0 }, 0.1, 'stopped'],
])('an inverse with %j that ends at %d has %s', (spec, residual, words) => {
  expect(describeJob({ ...jobWith({ residuals: [residual], converged: false }), spec })).toContain(`\n${words} after`);
});

test('of many curves, only a highest peak at the edge is named, by its id', () => {
  const job = jobWith(
    { edgePeaks: listOf(2, (curve) => ({ curve, peak: 1 - curve })) },
    { periods: { shape: [2, 4] } },
  );
  expect(describeJob(job, { names: new Map([[1, 'RR Lyr']]) }).match(/^curve .*?:/gm)).toEqual(['curve RR Lyr:']);
});

test('peaks at the edge are named', () => {
  const text = describeJob(jobWith({ edgePeaks: listOf(100, (curve) => ({ curve, peak: curve % 3 })) }));
  expect(text).toContain('curve 0: the highest peak is at the edge');
  expect(text).toContain('curve 2: peak 3 from the top is at the edge');
  expect(text).toContain('and at least 90 more');
});
