/** The Python client's option types, input names and tolerance limits. */
import { precisions } from '../spec/accuracy.js';
import { toleranceRange } from '../spec/fields.js';
import { operations } from '../spec/operations/index.js';
import { inputNames } from '../spec/spec.js';
import { capitalized, type Member, membersOf, namedObjects, notice, type Schema } from './schema.js';

const scalars = { string: 'str', number: 'float', integer: 'int', boolean: 'bool' };
/** The client's methods take these as arguments of their own. */
const notOptions = ['operation', 'inputs', 'modes'];

function typeOf(schema: Schema): string {
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' | ');
  if (schema.enum) return `Literal[${schema.enum.map((choice) => JSON.stringify(choice)).join(', ')}]`;
  if (schema.type === 'array') return `Sequence[${typeOf(schema.items ?? {})}]`;
  return schema.type === 'object' ? String(schema.title) : scalars[schema.type ?? 'string'];
}

function typedDict(name: string, members: Member[]): string {
  const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const lines = members.map(({ name, schema }) => `    ${snakeCase(name)}: ${typeOf(schema)}`);
  return [`class ${name}(TypedDict, total=False):`, ...lines].join('\n');
}

export function pythonModule(): string {
  const options = operations.map(({ name, schema }) => ({
    name: `${capitalized(name)}Options`,
    members: membersOf(schema).filter(({ name }) => !notOptions.includes(name)),
  }));
  const objects = [...namedObjects(options.flatMap(({ members }) => members))];
  const opening = [
    `# ${notice}`,
    '# fmt: off',
    '"""The fields of each operation\'s spec, in snake case. docs/api.md gives their meanings."""',
    '',
    'from collections.abc import Sequence',
    'from typing import Literal, TypedDict',
    '',
    'INPUT_NAMES = frozenset({',
    ...inputNames.map((name) => `    "${name}",`),
    '})',
    `TOLERANCE_FLOORS = {"single": ${precisions.single.floor}, "double": ${precisions.double.floor}}`,
    `LOOSEST_TOLERANCE = ${toleranceRange.maximum}`,
  ];
  const classes = [
    ...objects.map(([title, schema]) => typedDict(title, membersOf(schema))),
    ...options.map(({ name, members }) => typedDict(name, members)),
  ];
  return `${[opening.join('\n'), ...classes].join('\n\n\n')}\n`;
}
