/** How the command line and the pictures show a solver's report, of today's jobs and of those in format 1. */
import { expect, test } from 'vitest';
import { curveFailures, describeJob } from '../../src/cli/jobs/report.js';
import { drawResiduals, drawResult } from '../../src/picture/job.js';
import { pixelsOf } from './samples.js';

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
  expect(describeJob(jobWith({ residuals, steps: 2500 }))).toContain(
    'not converged after 2500 steps: residual 1.00e-6',
  );
  expect(describeJob(jobWith({ residuals, converged: true }))).toContain('\nconverged after 1000 steps');
});

test('peaks at the edge are named', () => {
  const text = describeJob(jobWith({ edgePeaks: listOf(100, (curve) => ({ curve, peak: curve % 3 })) }));
  expect(text).toContain('curve 0: the highest peak is at the edge');
  expect(text).toContain('curve 2: peak 3 from the top is at the edge');
  expect(text).toContain('and at least 90 more');
});

/** The rows of a picture's column that have this much red. */
async function rowsIn(canvas, column: number, shade: number) {
  const { height, red } = pixelsOf(await canvas.toPng());
  return listOf(height, (row) => row).filter((row) => red(column, row) === shade);
}
const [left, right] = [120, 949];
const [lineShade, flagShade] = [31, 200];

test('the last residuals of a long run do not start from 1', async () => {
  const topOf = async (report: object) => (await rowsIn(drawResiduals(jobWith(report)), left, lineShade))[0];
  const [whole, last] = [await topOf({ residuals }), await topOf({ residuals, steps: 2500 })];
  // The axis runs from 1 to 1e-6 over 396 rows.
  expect(last - whole).toBeCloseTo(396 / 2, -1);
});

test.each([
  ['float64', [{ curve: 0, peak: 1 }], 8],
  ['float64', [{ curve: 1, peak: 1 }], 0],
  ['float32', undefined, 0],
])('%s peaks are drawn, and flagged by %j', async (dtype, edgePeaks, flagRows) => {
  const report = { frequencies: { start: 1, step: 0.01, count: 101 }, edgePeaks };
  const scan = async (_array, _first, _count, visit) => [1, 0.9, 2, 0.5, Number.NaN, Number.NaN].forEach(visit);
  const canvas = await drawResult(jobWith(report, { peaks: { dtype, shape: [2, 3, 2] } }), scan);
  expect((await rowsIn(canvas, left, lineShade)).length).toBeGreaterThan(350);
  expect(await rowsIn(canvas, left, flagShade)).toEqual([]);
  expect(await rowsIn(canvas, right, flagShade)).toHaveLength(flagRows);
});
