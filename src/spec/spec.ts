/** A job's spec: its schema, and the checks that the API, the producer and the workers all apply. */
import { Type } from 'typebox';
import { specChecker } from './check.js';
import { type ArrayLayout, dataBytes, dtypeOf, elementCount, formatShape, maxRank } from './dtype.js';
import { fieldError } from './errors.js';
import { type InlineInput, type Input, OneOf } from './fields.js';
import type { Limits } from './limits.js';
import type { JobDefaults, JobPlan, Operation } from './operation.js';
import { operations } from './operations/index.js';

type AnyOperation = (typeof operations)[number];
export type JobSpec = ReturnType<AnyOperation['check']>;
export const JobSpec = Type.Unsafe<JobSpec>({ title: 'JobSpec', anyOf: operations.map(({ schema }) => schema) });

export type EngineRequest = NonNullable<AnyOperation['wholeRequest']>;
export type RequestOf<Name> = Extract<EngineRequest, { operation: Name }>;
/** The plan of a job of any operation. */
export type AnyPlan = ReturnType<AnyOperation['plan']>;

const byName: Record<string, Operation> = Object.fromEntries(
  operations.map((operation) => [operation.name, operation]),
);
const checkOperation = specChecker(Type.Object({ operation: OneOf(Object.keys(byName)) }));

/** The names of all operations' inputs. */
export const inputNames = [...new Set(operations.flatMap(({ inputs }) => Object.keys(inputs)))];

export function operationOf(spec: JobSpec): Operation {
  return byName[spec.operation];
}

export function inputsOf(spec: JobSpec): [string, Input][] {
  return Object.entries(spec.inputs ?? {}).filter(([, input]) => input !== undefined);
}

function checkInline(name: string, input: InlineInput): void {
  const expected = elementCount(input.shape);
  for (const part of ['real', 'imag'] as const) {
    const length = input[part]?.length ?? expected;
    if (length === expected) continue;
    const detail = `expected ${expected} values for the shape ${formatShape(input.shape)}, got ${length}`;
    throw fieldError('shape_mismatch', `inputs.${name}.${part}`, detail);
  }
}

/** The checks that need no stored array. */
export function parseSpec(value: unknown): JobSpec {
  const spec = byName[checkOperation(value).operation].check(value) as JobSpec;
  for (const [name, input] of inputsOf(spec)) {
    if ('real' in input) checkInline(name, input);
  }
  return spec;
}

function checkInputs({ name: operation, inputs: rules }: Operation, inputs: Record<string, ArrayLayout>): void {
  for (const [name, { descr }] of Object.entries(inputs)) {
    if (!Object.hasOwn(rules, name)) {
      throw fieldError(
        'invalid_spec',
        `inputs.${name}`,
        `not an input of ${operation}, which takes ${Object.keys(rules).join(', ')}`,
      );
    }
    const dtype = dtypeOf(descr);
    if (dtype.complex && !rules[name].complex) {
      throw fieldError('invalid_input', `inputs.${name}`, `expected real numbers, got ${dtype.name}`);
    }
  }
  for (const [name, { optional }] of Object.entries(rules)) {
    if (!optional && !inputs[name])
      throw fieldError('invalid_spec', `inputs.${name}`, `${operation} requires it, and it is missing`);
  }
}

function checkSize(plan: JobPlan, limits: Limits): void {
  for (const [name, output] of Object.entries(plan.outputs)) {
    const field = `outputs.${name}`;
    if (output.shape.length > maxRank) {
      throw fieldError('problem_too_large', field, `expected at most ${maxRank} axes, got ${output.shape.length}`);
    }
    if (dataBytes(output) > limits.maxArrayBytes) {
      const needs = `these modes and inputs give the shape ${formatShape(output.shape)}, ${dataBytes(output)} bytes`;
      throw fieldError(
        'problem_too_large',
        field,
        `${needs}; the limit is ${limits.maxArrayBytes} (NFFT_MAX_ARRAY_BYTES)`,
      );
    }
  }
  if (plan.direct && plan.direct.terms > limits.maxDirectTerms) {
    const needs = `the exact sum has ${plan.direct.terms.toExponential(2)} terms`;
    const limit = `the limit is ${limits.maxDirectTerms.toExponential(2)} (NFFT_MAX_DIRECT_TERMS)`;
    throw fieldError('problem_too_large', plan.direct.field, `${needs}; ${limit}`);
  }
}

function checkSmallIndices(side: 'inputs' | 'outputs', arrays: Record<string, { shape: number[] }>): void {
  for (const [name, { shape }] of Object.entries(arrays)) {
    if (elementCount(shape) < 2 ** 31) continue;
    const detail = `expected under 2^31 elements, since LARGE_INPUT is off, got the shape ${formatShape(shape)}`;
    throw fieldError('problem_too_large', `${side}.${name}`, detail);
  }
}

/** Checks a spec against its arrays and the limits, and works out what the engine is to do. */
export function planJob(
  spec: JobSpec,
  inputs: Record<string, ArrayLayout>,
  defaults: JobDefaults,
  limits: Limits,
): AnyPlan {
  const operation = byName[spec.operation];
  checkInputs(operation, inputs);
  const plan = operation.plan(spec, inputs, defaults);
  if (!defaults.LARGE_INPUT) {
    checkSmallIndices('inputs', inputs);
    checkSmallIndices('outputs', plan.outputs);
  }
  checkSize(plan, limits);
  return plan as AnyPlan;
}
