/** The addon's request structs, choices and limits, as C++ headers. */
import { precisions } from '../spec/accuracy.js';
import { maxReportedCurves, maxReportedSteps } from '../spec/limits.js';
import type { ArrayRule, Operation } from '../spec/operation.js';
import { operations } from '../spec/operations/index.js';
import { capitalized, type Member, membersOf, namedObjects, notice, type Schema } from './schema.js';

/** `double` is a keyword. */
const identifiers: Record<string, string> = { single: 'float32', double: 'float64' };
const allMembers = operations.flatMap(({ request }) => membersOf(request));

/** A member of a struct, and the arguments by which the binding checks it. */
interface Declaration {
  name: string;
  type: string;
  bounds?: string;
}

function header(includes: string[], body: string[]): string {
  const opening = [
    `// ${notice}`,
    '// clang-format off',
    '#pragma once',
    '',
    ...includes.map((name) => `#include ${name}`),
  ];
  return [...opening, '', 'namespace cunfft {', '', body.join('\n\n'), '', '}  // namespace cunfft', ''].join('\n');
}

function indented(lines: string[]): string[] {
  return lines.flatMap((line) => line.split('\n')).map((line) => line && `  ${line}`);
}

function typeOf(name: string, schema: Schema): string {
  if (schema.anyOf) return `std::variant<${schema.anyOf.map((each) => typeOf(name, each)).join(', ')}>`;
  switch (schema.type) {
    case 'array':
      return `std::vector<${typeOf(name, schema.items ?? {})}>`;
    case 'object':
      return `spec::${schema.title}`;
    case 'string':
      return schema.enum ? name : 'std::string';
    case 'integer':
      return schema.enum ? 'int' : 'int64_t';
    case 'number':
      return 'double';
    case 'boolean':
      return 'bool';
    default:
      throw new Error(`The field ${name} has no type that C++ can be generated for`);
  }
}

function boundsOf(schema: Schema): string | undefined {
  const { type, enum: choices, minimum, exclusiveMinimum, maximum } = schema.items ?? schema;
  const numbers = type === 'integer' ? (choices as number[] | undefined) : undefined;
  const bounds = {
    least: numbers ? Math.min(...numbers) : (minimum ?? exclusiveMinimum),
    most: numbers ? Math.max(...numbers) : maximum,
    excludesZero: (numbers ? !numbers.includes(0) : exclusiveMinimum === 0) || undefined,
    fewestItems: schema.minItems,
    mostItems: schema.maxItems,
  };
  const stated = Object.entries(bounds).filter(([, value]) => value !== undefined);
  return stated.length > 0 ? `{${stated.map(([name, value]) => `.${name} = ${value}`).join(', ')}}` : undefined;
}

/** A choice within an object is named after both, as `PenaltyKind` is. */
function declare({ name, schema, required }: Member, title = ''): Declaration {
  const type = typeOf(title + capitalized(name), schema);
  return { name, type: required ? type : `std::optional<${type}>`, bounds: boundsOf(schema) };
}

function struct(name: string, members: Declaration[], preamble: string[] = []): string {
  const visits = members.map(({ name, bounds }) => `visit("${name}", ${name}${bounds ? `, Bounds${bounds}` : ''});`);
  const body = [
    ...preamble,
    ...members.map(({ name, type }) => `${type} ${name}{};`),
    '',
    'template <class Visit>',
    'void forEachMember(const Visit& visit) {',
    ...indented(visits),
    '}',
  ];
  return [`struct ${name} {`, ...indented(body), '};'].join('\n');
}

function arraysStruct(name: string, type: string, rules: Record<string, ArrayRule>): string {
  const members = Object.entries(rules).map(([name, { optional }]) => ({
    name,
    type: optional ? `std::optional<${type}>` : type,
  }));
  return struct(name, members);
}

function requestStruct({ name, inputs, outputs, request }: Operation): string {
  const arrays = [
    { name: 'inputs', type: 'Inputs' },
    { name: 'outputs', type: 'Outputs' },
  ];
  return struct(
    `${capitalized(name)}Request`,
    [...arrays, ...membersOf(request).map((member) => declare(member))],
    [
      `static constexpr std::string_view operation = "${name}";`,
      arraysStruct('Inputs', 'Source', inputs),
      arraysStruct('Outputs', 'Sink', outputs),
      '',
    ],
  );
}

export function requestsHeader(): string {
  const objects = [...namedObjects(allMembers)].map(([title, schema]) => {
    const members = membersOf(schema);
    return struct(
      title,
      members.map((member) => declare(member, title)),
      [`static constexpr const char* firstMember = "${members[0].name}";`],
    );
  });
  const names = operations.map(({ name }) => `${capitalized(name)}Request`);
  return header(
    ['"cunfft/arrays/array.h"', '"cunfft/core/bounds.h"', '"cunfft/operations/result.h"'],
    [
      'namespace spec {',
      ...objects,
      '}  // namespace spec',
      ...operations.map(requestStruct),
      `/// The table of operations.\nusing Request = std::variant<${names.join(', ')}>;`,
      [
        "// Each is defined in its operation's folder.",
        ...names.map((name) => `Result run(Context& context, Cache& cache, const ${name}& request);`),
      ].join('\n'),
    ],
  );
}

/** Fields of one name share an enum, which has the choices of them all. */
function enums(): string[] {
  const choices = new Map<string, Set<string>>();
  const nested = [...namedObjects(allMembers)].flatMap(([title, object]) =>
    membersOf(object).map((member) => ({ ...member, name: title + capitalized(member.name) })),
  );
  for (const { name, schema } of [...allMembers, ...nested]) {
    if (schema.type === 'string' && schema.enum)
      choices.set(name, new Set([...(choices.get(name) ?? []), ...schema.enum.map(String)]));
  }
  return [...choices].map(([name, set]) => {
    const [type, values] = [capitalized(name), [...set]];
    const names = values.map((value) => `"${value}"`).join(', ');
    return [
      `enum class ${type} { ${values.map((value) => identifiers[value] ?? value).join(', ')} };`,
      `constexpr std::array<const char*, ${values.length}> namesOf(${type}) { return {${names}}; }`,
    ].join('\n');
  });
}

export function specHeader(): string {
  const { single, double } = precisions;
  return header(
    ['<array>', '<cstddef>'],
    [
      ...enums(),
      `constexpr double toleranceFloor(Precision output) { return output == Precision::float32 ? ${single.floor} : ${double.floor}; }`,
      [
        "/// The longest lists in a job's report.",
        `inline constexpr size_t maxReportedCurves = ${maxReportedCurves};`,
        `inline constexpr size_t maxReportedSteps = ${maxReportedSteps};`,
      ].join('\n'),
    ],
  );
}
