/** CUNFFT's options, and the engine's resources, as worker settings. */
import { beforeAll, describe, expect, test } from 'vitest';
import { expectProblem, wait } from '../support/caller.js';
import { backend, type Service, type Settings, start } from '../support/processes.js';
import { expectClose, relativeError, transform } from '../support/transforms.js';

const problem = transform({ modes: [48, 40], count: 2000 });
const exact = problem.exact();
const gaussian = { window: { kind: 'gaussian' } };

function serving(settings: Settings) {
  const context = {
    service: undefined as unknown as Service,
    async run(fields: object = {}, precision?: 'single') {
      const job = await context.service.caller.run({ ...problem.spec, ...fields }, problem.files(precision));
      const output = await context.service.caller.output(job);
      return { ...job, output, error: relativeError(output, exact) };
    },
    async logOf({ id }: { id: string }, msg: string) {
      await context.service.printed(new RegExp(`${id}.*job completed`));
      return context.service.records.filter((record) => record.jobId === id && record.msg === msg);
    },
  };
  beforeAll(async () => {
    context.service = await start('serve', settings);
    return () => context.service.kill();
  });
  return context;
}

describe('a worker set up for CUNFFT', () => {
  const worker = serving({
    NFFT_WINDOW: 'gaussian',
    NFFT_CUT_OFF: 3,
    NFFT_COM_FG_PSI: 'off',
    NFFT_CUNFFT_DOUBLE_PRECISION: 'on',
    NFFT_MILLI_SEC: 'off',
    NFFT_PRINT_CONFIG: 'on',
    NFFT_DEBUG: 'on',
    NFFT_THREAD_DIM: 1,
    NFFT_MAX_GRID_DIM_X: 1,
    NFFT_THREADS: 1,
    NFFT_TENSOR_CORES: 'off',
  });

  test('NFFT_WINDOW, CUT_OFF and COM_FG_PSI give the window of a job that states none', async () => {
    const { settings, error } = await worker.run();
    expect(settings.window).toEqual({ kind: 'gaussian', cutOff: 3, width: 8, fastGaussian: false, oversampling: 2 });
    expect(settings.options).toMatchObject({ CUT_OFF: 3, DEBUG: true, THREAD_DIM: 1 });
    expect(error).toBeGreaterThan(1e-5);
    expect(error).toBeLessThan(1e-2);
  });

  test("a job's own window or tolerance wins", async () => {
    const own = await worker.run({ window: { kind: 'gaussian', cutOff: 8, fastGaussian: true } });
    expect(own.settings.window).toMatchObject({ width: 18, fastGaussian: true });
    expect(own.error).toBeLessThan(1e-7);
    expect((await worker.run({ tolerance: 1e-10 })).error).toBeLessThan(1e-10);
  });

  test('CUNFFT_DOUBLE_PRECISION on makes single data give double results', async () => {
    expectClose((await worker.run({ tolerance: 1e-10 }, 'single')).output, exact, 1e-10);
    expect((await worker.run({ precision: 'single' }, 'single')).output.dtype).toBe('complex64');
  });

  test('MILLI_SEC off logs seconds, and the API still gives ms', async () => {
    const job = await worker.run();
    const [{ unit, timings }] = await worker.logOf(job, 'job completed');
    expect(unit).toBe('s');
    expect((timings.total * 1000) / job.timings.total).toBeCloseTo(1, 2);
  });

  test('PRINT_CONFIG returns and logs the launches, which keep to the caps', async () => {
    const job = await worker.run();
    const launches = job.settings.launches ?? [];
    if (backend === 'cuda') expect(launches.length).toBeGreaterThan(0);
    expect((await worker.logOf(job, 'kernel launch')).map(({ launch }) => launch)).toEqual(launches);
    for (const { grid } of launches) expect(grid[0]).toBe(1);
  });

  test('/v1/workers shows the settings', async () => {
    expect(await worker.service.caller.workers()).toMatchObject([
      { settings: { CUT_OFF: 3, threads: 1, tensorCores: false } },
    ]);
  });
});

describe('a worker with little switched on', () => {
  const worker = serving({
    NFFT_CUNFFT_DOUBLE_PRECISION: 'off',
    NFFT_MEASURED_TIMES: 'off',
    NFFT_LARGE_INPUT: 'off',
    NFFT_CACHE_BYTES: 0,
  });

  test("the addon's own CUT_OFF and COM_FG_PSI fill a Gaussian window", async () => {
    const { settings, error } = await worker.run({ ...gaussian, precision: 'double' });
    expect(settings.window).toMatchObject({ cutOff: 6, width: 14, fastGaussian: true });
    expect(settings.launches).toBeUndefined();
    expect(error).toBeLessThan(5e-6);
  });

  test('CUNFFT_DOUBLE_PRECISION off gives single results, but never loosens a tolerance', async () => {
    expect((await worker.run()).output.dtype).toBe('complex64');
    expect((await worker.run({ tolerance: 1e-11 })).error).toBeLessThan(1e-11);
  });

  test('MEASURED_TIMES off leaves only the total, which MILLI_SEC logs in ms', async () => {
    const job = await worker.run();
    expect(Object.keys(job.timings)).toEqual(['total']);
    expect(await worker.logOf(job, 'job completed')).toMatchObject([{ unit: 'ms' }]);
  });

  test('LARGE_INPUT off refuses an output of 2^31 elements', async () => {
    const wide = transform({ modes: [2 ** 10, 2 ** 10], count: 1, batch: [2 ** 11] });
    expectProblem(
      await worker.service.caller.submit(wide.spec, wide.files(), wait),
      422,
      'problem_too_large',
      /LARGE_INPUT/,
    );
  });

  test('NFFT_CACHE_BYTES 0 keeps no sorted nodes', async () => {
    const spec = { ...problem.spec, ...gaussian, inputs: await worker.service.caller.store(problem.files()) };
    await worker.service.caller.run(spec);
    expect((await worker.service.caller.run(spec)).settings.cached).toBe(false);
  });
});
