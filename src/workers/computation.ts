/** What jobs and calls have in common: from a spec and its arrays to what the engine did. */
import type { CunfftOptions } from '../spec/cunfft-options.js';
import type { ArrayLayout } from '../spec/dtype.js';
import type { Limits } from '../spec/limits.js';
import type { JobDefaults, JobPlan } from '../spec/operation.js';
import type { Sink, Source } from '../spec/request.js';
import type { Report, Timings } from '../spec/resources.js';
import { type AnyPlan, type EngineRequest, type JobSpec, planJob } from '../spec/spec.js';
import type { Store } from '../store/store.js';
import type { EngineResult } from './addon-types.js';
import type { EngineGroup, EngineJob } from './engine-group.js';

/** A job's record lives in Redis, so its size must not grow with the job's. */
const maxReportedLaunches = 100;

/** What a worker runs every job and call with. */
export interface WorkContext {
  engines: EngineGroup;
  store: Store;
  limits: Limits;
  options: CunfftOptions & JobDefaults;
}

export interface Work {
  spec: JobSpec;
  layouts: Record<string, ArrayLayout>;
  /** Called once the spec has passed its checks. */
  openInputs(): Promise<Record<string, Source>> | Record<string, Source>;
  makeOutputs(plan: JobPlan): Promise<Record<string, Sink>> | Record<string, Sink>;
}

export interface Computed {
  settings: Record<string, unknown>;
  steps: Timings;
  report: Report;
}

function describeSettings({ request }: AnyPlan, result: EngineResult, options: object): Record<string, unknown> {
  const { settings, peakBytes, computeMs } = result;
  const { operation: _, ...resolved } = request;
  const asked = 'window' in request ? request.window : undefined;
  const window = settings.window && { ...asked, ...settings.window };
  const launches = settings.launches?.slice(0, maxReportedLaunches);
  return { ...resolved, ...settings, window, launches, peakBytes, computeMs, options };
}

/** Throws the engine's errors and `ServiceError`s. */
export async function compute(
  { engines, limits, options }: WorkContext,
  job: EngineJob,
  work: Work,
): Promise<Computed> {
  const { spec, layouts } = work;
  let plan = planJob(spec, layouts, options, limits);
  const inputs = await work.openInputs();
  if (plan.afterSurvey) {
    const survey = await engines.run(job, { ...plan.request, inputs, outputs: {} } as EngineRequest);
    plan = planJob({ ...spec, ...plan.afterSurvey(survey.report) }, layouts, options, limits);
  }
  const outputs = await work.makeOutputs(plan);
  const result = await engines.run(job, { ...plan.request, inputs, outputs } as EngineRequest);
  return { settings: describeSettings(plan, result, options), steps: result.timings, report: result.report };
}

/** Timings as callers see them. */
export function shownTimings({ options }: WorkContext, steps: Timings, total: number): Timings {
  const timings = Object.entries({ ...(options.MEASURED_TIMES && steps), total });
  return Object.fromEntries(timings.map(([step, ms]) => [step, Math.round(ms * 1e4) / 1e4]));
}
