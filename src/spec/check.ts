/** Schema validation whose messages give the field, what was expected and what came. */
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import type { Static, TSchema } from 'typebox';
import { type ErrorCode, fieldError, quote, ServiceError } from './errors.js';

const common = { verbose: true, strictSchema: false, ownProperties: true };
const exact = new Ajv(common);
const coercing = new Ajv({ ...common, coerceTypes: true, useDefaults: true });

const typeWords: Record<string, string> = {
  object: 'an object',
  array: 'a list',
  string: 'a string',
  number: 'a finite number',
  integer: 'an integer',
  boolean: 'true or false',
};

function expectation({ keyword, params, parentSchema, message }: ErrorObject): string {
  switch (keyword) {
    case 'type':
      return typeWords[params.type];
    case 'enum':
      return `one of ${params.allowedValues.map(quote).join(', ')}`;
    case 'minimum':
    case 'maximum':
    case 'exclusiveMinimum':
    case 'exclusiveMaximum':
      return `a number ${params.comparison} ${params.limit}`;
    case 'minItems':
      return `at least ${params.limit} items`;
    case 'maxItems':
      return `at most ${params.limit} items`;
    case 'pattern':
      return parentSchema?.description ?? `text that matches ${params.pattern}`;
    default:
      return `a value that ${message}`;
  }
}

/** Of the errors that the branches of a union give, the one from the branch that the caller meant. */
function mostTelling(errors: ErrorObject[]): ErrorObject {
  const depth = (error: ErrorObject): number => error.instancePath.split('/').length;
  const matchedKeys = ({ parentSchema, data }: ErrorObject): number =>
    Object.keys(parentSchema?.properties ?? {}).filter((key) => Object.hasOwn(Object(data), key)).length;
  return errors.toSorted((a, b) => depth(b) - depth(a) || matchedKeys(b) - matchedKeys(a))[0];
}

function describe(errors: ErrorObject[], code: ErrorCode): ServiceError {
  const error = mostTelling(errors);
  const path = error.instancePath
    .replace(/\/(\d+)(?=\/|$)/g, '[$1]')
    .split('/')
    .slice(1);
  if (error.keyword === 'required') {
    return fieldError(code, [...path, error.params.missingProperty].join('.'), 'is required, and missing');
  }
  if (error.keyword === 'additionalProperties') {
    const known = Object.keys(error.parentSchema?.properties ?? {}).join(', ');
    const field = [...path, error.params.additionalProperty.slice(0, 60)].join('.');
    return fieldError(code, field, `unknown field; expected one of ${known}`);
  }
  const detail = `expected ${expectation(error)}, got ${quote(error.data)}`;
  return path.length > 0 ? fieldError(code, path.join('.'), detail) : new ServiceError(code, detail);
}

/** Compiles on first use, which keeps start-up short. */
function checker<Schema extends TSchema>(
  ajv: Ajv,
  schema: Schema,
  code: ErrorCode,
): (value: unknown) => Static<Schema> {
  let validate: ValidateFunction | undefined;
  return (value) => {
    validate ??= ajv.compile(schema);
    if (!validate(value)) throw describe(validate.errors ?? [], code);
    return value as Static<Schema>;
  };
}

/** Checks JSON as it is: nothing is converted, filled in or dropped. */
export function specChecker<Schema extends TSchema>(schema: Schema): (value: unknown) => Static<Schema> {
  return checker(exact, schema, 'invalid_spec');
}

/** Checks a query, path or headers, whose values all arrive as text. */
export function textChecker<Schema extends TSchema>(schema: Schema): (value: unknown) => Static<Schema> {
  return checker(coercing, schema, 'bad_request');
}
