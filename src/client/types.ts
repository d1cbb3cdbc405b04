/** The client's requests and results, derived from the API's schemas. */
import type { DeletedJob, Job } from '../spec/resources.js';
import type { JobSpec } from '../spec/spec.js';
import type { ArrayInput, FileInput, NdArray } from './arrays.js';
import type { Out } from './out.js';
import type { CallOptions } from './transport.js';

export type OperationName = JobSpec['operation'];

type WithArrays<Spec> = Spec extends JobSpec
  ? Omit<Spec, 'inputs'> & {
      inputs?: { [Name in keyof NonNullable<Spec['inputs']>]?: ArrayInput };
      /** A .npz file or a table that holds several inputs. */
      data?: FileInput;
      /** Where a table or a .npz file has each input, such as `times=mjd,values=mag`. */
      pick?: string;
      /** Which of a table's rows to use, such as `quality=0`. */
      where?: string;
    }
  : never;

/** A spec whose inputs may be arrays in memory, or files. */
export type JobRequest<Name extends OperationName = OperationName> = WithArrays<Extract<JobSpec, { operation: Name }>>;

export type Arguments<Name extends OperationName> = Omit<JobRequest<Name>, 'operation'>;

/** What stands in one place of a batch. */
export type BatchJob = Job | DeletedJob;

export interface BatchOptions extends CallOptions {
  /** Tells the batch from others in a list. */
  label?: string;
}

export interface RunOptions extends CallOptions {
  /** With false, nothing stays on the server, and the work runs as a call where it can. True by default. */
  keep?: boolean;
  /** Takes the first output, in place of a new array. */
  out?: Out;
}

/** How a result came: through shared memory, over a session's own connection, through the API, or as a job's. */
export type Way = 'shared' | 'inline' | 'relay' | 'job';

/** A completed job or call, with the values of its outputs. */
export interface Outcome {
  job: Job;
  arrays: Record<string, NdArray>;
  via: Way;
}

export interface ArrayResult extends NdArray {
  /** Of an inverse whose `iterations` are too many for the report: the residual after each step, then NaN. */
  residuals?: NdArray;
  /** The same of its objective, if it has a penalty. */
  objectives?: NdArray;
  job: Job;
  via: Way;
}

export interface PeriodogramResult {
  /** (curves, n, 2): frequency and power, highest first. */
  peaks: NdArray;
  /** (curves, 4): the refined period, its power, its false-alarm probability, and the number of points. */
  periods: NdArray;
  power?: NdArray;
  windowFunction?: NdArray;
  /** When the curves are too many for the report: for each, 0 or the number of its error. */
  failures?: NdArray;
  job: Job;
  via: Way;
}

export type ResultOf<Name extends OperationName> = Name extends 'periodogram' ? PeriodogramResult : ArrayResult;
