/** An operation's schema as the fields of a form, and the texts of those fields as a spec and back. */
import type { InputRule } from '../../spec/operation.js';

export interface Schema {
  type?: string;
  title?: string;
  description?: string;
  enum?: (string | number)[];
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
}

export interface Operation {
  name: string;
  schema: Schema;
  inputs: Record<string, InputRule>;
}

export interface Field {
  /** As errors name it: `penalty.weight`. */
  path: string;
  schema: Schema;
  /** Within its group, if that is used at all. */
  isRequired: boolean;
  /** Of an object. */
  members?: Field[];
  /** The titles of the objects that it may be, simplest first. Its own text is the chosen one. */
  variants?: string[];
}

/** What was typed or chosen, by path. It outlasts a change of operation. */
export type Texts = Record<string, string | undefined>;

/** A fault of the form, which is found before anything is sent. */
export class FieldError extends Error {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super(message);
  }
}

function variantsOf({ anyOf = [] }: Schema): Schema[] {
  const objects = anyOf.every(({ properties }) => properties) ? anyOf : [];
  return objects.toSorted((a, b) => (a.required?.length ?? 0) - (b.required?.length ?? 0));
}

function membersOf({ properties = {}, required = [] }: Schema, prefix: string, texts: Texts): Field[] {
  return Object.entries(properties).map(([name, declared]) => {
    const path = prefix + name;
    const variants = variantsOf(declared);
    const schema = variants.find(({ title }) => title === texts[path]) ?? variants[0] ?? declared;
    return {
      path,
      schema,
      isRequired: required.includes(name),
      ...(schema.properties && { members: membersOf(schema, `${path}.`, texts) }),
      ...(variants.length > 0 && { variants: variants.map(({ title = '' }) => title) }),
    };
  });
}

export function fieldsOf({ schema }: Operation, texts: Texts): Field[] {
  return membersOf(schema, '', texts).filter(({ path }) => path !== 'operation' && path !== 'inputs');
}

export const leavesOf = (fields: Field[]): Field[] =>
  fields.flatMap((field) => (field.members ? leavesOf(field.members) : field));

export function choicesOf({ schema }: Field): string[] | undefined {
  return schema.type === 'boolean' ? ['true', 'false'] : schema.enum?.map(String);
}

/** A choice that only another operation offers counts as none. */
export function textOf(field: Field, texts: Texts): string {
  const text = texts[field.path] ?? '';
  return choicesOf(field)?.includes(text) === false ? '' : text;
}

export const isSet = (field: Field, texts: Texts): boolean =>
  leavesOf([field]).some((leaf) => textOf(leaf, texts).trim() !== '');

function parse({ path, schema }: Field, text: string): unknown {
  const types = (schema.anyOf ?? [schema]).map(({ type }) => type);
  if (types.includes('string')) return text;
  if (types.includes('boolean')) return text === 'true';
  const pieces = types.includes('array') ? text.split(/[\sx×,()[\]]+/).filter(Boolean) : [text];
  const numbers = pieces.map(Number);
  if (!numbers.every(Number.isFinite)) {
    const expected = types.includes('array') ? 'numbers, such as 256x256 or 0.5, 2' : 'a number, such as 0.5 or 1e-6';
    throw new FieldError(path, `${path}: expected ${expected}, got "${text}"`);
  }
  return schema.type === 'array' || numbers.length !== 1 ? numbers : numbers[0];
}

/** The part of a spec that these fields make. */
export function valuesOf(fields: Field[], texts: Texts): Record<string, unknown> {
  const entries = fields.flatMap((field) => {
    const { path, members, isRequired } = field;
    const name = path.slice(path.lastIndexOf('.') + 1);
    if (!isRequired && !isSet(field, texts)) return [];
    if (members) return [[name, valuesOf(members, texts)]];
    if (!isSet(field, texts)) throw new FieldError(path, `${path} is required.`);
    return [[name, parse(field, textOf(field, texts).trim())]];
  });
  return Object.fromEntries(entries);
}

/** The texts that give `values` again. */
export function textsOf({ properties = {} }: Schema, values: object, prefix = ''): Texts {
  const texts: Texts = {};
  for (const [name, value] of Object.entries(values)) {
    const path = prefix + name;
    if (Array.isArray(value)) texts[path] = value.join(name === 'modes' ? 'x' : ', ');
    else if (typeof value !== 'object') texts[path] = String(value);
    else {
      const variant = variantsOf(properties[name]).find(({ required }) => required?.every((member) => member in value));
      Object.assign(texts, { [path]: variant?.title }, textsOf(variant ?? properties[name], value, `${path}.`));
    }
  }
  return texts;
}
