/** What a module in operations/ provides. The API and the workers know operations only through this. */
import { type Static, type TObject, type TOptional, type TProperties, type TUnsafe, Type } from 'typebox';
import type { ArrayLayout } from '../arrays/dtype.js';
import type { CunfftOptions, EngineRequest, EngineResult } from '../workers/addon-types.js';
import { specChecker } from './check.js';
import { Closed, Input, jobFields, OneOf } from './fields.js';

/** What a worker fills in where a job is silent. */
export interface JobDefaults
  extends Pick<CunfftOptions, 'CUT_OFF' | 'COM_FG_PSI' | 'CUNFFT_DOUBLE_PRECISION' | 'LARGE_INPUT'> {
  WINDOW: 'auto' | 'gaussian';
}

export const standardDefaults: JobDefaults = {
  CUT_OFF: 6,
  COM_FG_PSI: true,
  CUNFFT_DOUBLE_PRECISION: null,
  LARGE_INPUT: true,
  WINDOW: 'auto',
};

export interface InputRule {
  optional?: true;
  complex?: true;
}

type WithoutFiles<Request> = Request extends unknown ? Omit<Request, 'inputs' | 'outputs' | 'nodesId'> : never;

export interface JobPlan {
  /** The first is what `Accept: application/x-npy` returns. */
  outputs: Record<string, Pick<ArrayLayout, 'descr' | 'shape'>>;
  /** The engine's request, less its files. It is also shown in the job's `settings`. */
  request: WithoutFiles<EngineRequest>;
  /** Terms of exact sums that the caller asked for, and the field that asked. */
  direct?: { field: string; terms: number };
  /** A floor on the memory needed however the job is split, and the field that sets it. */
  leastMemory?: { field: string; bytes: number };
  /** A rough count of the points touched. Workers take several light jobs at once. */
  weight: number;
  /** Set where an output's shape depends on the data. The request then runs first without outputs, and this turns its report into fields of the spec that fix the shape. */
  afterSurvey?: (report: EngineResult['report']) => object;
}

type Layouts<Rules> = {
  [Name in keyof Rules]: Rules[Name] extends { optional: true } ? ArrayLayout | undefined : ArrayLayout;
};

type SpecSchema<Name, Fields extends TProperties, Rules> = TObject<
  { operation: TUnsafe<Name>; inputs: TOptional<TUnsafe<{ [Key in keyof Rules]?: Input }>> } & Fields & typeof jobFields
>;

export interface Operation<Schema extends TObject = TObject> {
  name: string;
  schema: Schema;
  inputs: Record<string, InputRule>;
  check(spec: unknown): Static<Schema>;
  /** Applies the shape rules, and throws a `ServiceError` where they fail. Required inputs are present. */
  plan(spec: object, inputs: Record<string, ArrayLayout>, defaults: JobDefaults): JobPlan;
}

export function defineOperation<
  const Name extends string,
  Fields extends TProperties,
  const Rules extends Record<string, InputRule>,
>(definition: {
  name: Name;
  description: string;
  inputs: Rules;
  fields: Fields;
  plan(spec: Static<TObject<Fields>>, inputs: Layouts<Rules>, defaults: JobDefaults): JobPlan;
}): Operation<SpecSchema<Name, Fields, Rules>> {
  const { name, description, inputs, fields } = definition;
  // An input may come as a file part instead, so the schema requires none.
  const sources = Closed(Object.fromEntries(Object.keys(inputs).map((input) => [input, Type.Optional(Input)])));
  const schema = Closed(
    { operation: OneOf([name]), inputs: Type.Optional(sources), ...fields, ...jobFields },
    { title: `${name[0].toUpperCase()}${name.slice(1)}Spec`, description },
  ) as unknown as SpecSchema<Name, Fields, Rules>;
  const plan: Operation['plan'] = (spec, layouts, defaults) =>
    definition.plan(spec as Static<TObject<Fields>>, layouts as Layouts<Rules>, defaults);
  return { name, schema, inputs, check: specChecker(schema), plan };
}
