/** The parts of JSON Schema that the operations use, as the generators read them. */
import type { TObject } from 'typebox';

export interface Schema {
  type?: 'object' | 'array' | 'string' | 'number' | 'integer' | 'boolean';
  title?: string;
  enum?: (string | number)[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  minimum?: number;
  exclusiveMinimum?: number;
  maximum?: number;
  minItems?: number;
  maxItems?: number;
}

export interface Member {
  name: string;
  schema: Schema;
  required: boolean;
}

export function membersOf(object: Schema | TObject): Member[] {
  const { properties = {}, required = [] } = object as Schema;
  return Object.entries(properties).map(([name, schema]) => ({ name, schema, required: required.includes(name) }));
}

/** The objects with a title among these members and their unions, each once. */
export function namedObjects(members: Member[]): Map<string, Schema> {
  const schemas = members.flatMap(({ schema }) => schema.anyOf ?? [schema]);
  return new Map(
    schemas.flatMap((schema) => (schema.type === 'object' && schema.title ? [[schema.title, schema]] : [])),
  );
}

export function capitalized(name: string): string {
  return name[0].toUpperCase() + name.slice(1);
}

export const notice = 'Generated from src/spec by `npm run generate`. Do not edit.';
