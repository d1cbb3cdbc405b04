import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));
const engine = 'native/cunfft';

/** One include or import. `file` and `target` are paths from the root of the repository. */
interface Use {
  file: string;
  line: number;
  target: string;
}

const describeUse = ({ file, line, target }: Use) => `${file}:${line} uses ${target}`;

function usesIn(folder: string, pattern: RegExp, resolve: (name: string, file: string) => string | undefined): Use[] {
  const files = readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((name) =>
    join(folder, name),
  );
  return files
    .filter((file) => /\.(h|cuh|cpp|cu|tsx?)$/.test(file))
    .flatMap((file) => {
      const text = readFileSync(join(root, file), 'utf8');
      return [...text.matchAll(pattern)].flatMap((match) => {
        const target = resolve(match[1], file);
        return target ? [{ file, line: text.slice(0, match.index).split('\n').length, target }] : [];
      });
    });
}

/** The compiler looks beside the file and then in native/. What is in neither is the system's or the build's. */
const includes = usesIn('native', /^ *# *include *["<](.+?)[">]/gm, (name, file) =>
  [join(dirname(file), name), join('native', name)].find((path) => existsSync(join(root, path))),
);

/** Every `from './x'`, `import './x'` and `import('./x')`, whether of values or of types. */
const imports = usesIn('src', /\b(?:from|import)\s*\(?\s*['"`](\.\.?\/.+?)['"`]/g, (name, file) =>
  join(dirname(file), name),
);

/**
 * These hold both what their subfolder uses and the file that assembles it, as src/api/app.ts does the routes. Each of
 * their own files counts alone, so the subfolder may use any of them that does not lead back to it.
 */
const takenByFile = ['src/api', 'src/cli', 'src/spec', 'src/workers'];

function partsOf(path: string): string[] {
  const folder = dirname(path);
  return [...folder.split('/'), takenByFile.includes(folder) ? parse(path).name : '*'];
}

/**
 * The two folders that a use joins, taken where their paths part: a/x using b/y is a using b. A folder's own files
 * count as a neighbour of its subfolders, named a/*, so a and a/x may not use each other.
 */
function foldersOf({ file, target }: Use): string[] {
  const paths = [file, target].map(partsOf);
  const parting = paths[0].findIndex((name, depth) => name !== paths[1][depth]);
  return parting < 0 ? [] : paths.map((path) => path.slice(0, parting + 1).join('/'));
}

/** Each step between two folders that lies on a cycle, with the uses that make it. */
function cycles(uses: Use[]): Record<string, string[]> {
  const steps = uses.map((use) => ({ use, folders: foldersOf(use) })).filter(({ folders }) => folders.length > 0);
  const next = new Map<string, Set<string>>();
  for (const { folders } of steps) next.set(folders[0], (next.get(folders[0]) ?? new Set<string>()).add(folders[1]));

  const found: Record<string, string[]> = {};
  for (const { use, folders } of steps) {
    // A set's iterator also visits what is added on the way, which makes this a breadth-first search.
    const reached = new Set([folders[1]]);
    for (const folder of reached) for (const other of next.get(folder) ?? []) reached.add(other);
    const step = folders.join(' → ');
    if (reached.has(folders[0])) found[step] = [...(found[step] ?? []), describeUse(use)];
  }
  return found;
}

/** Each folder's row in the manual's table of layers, lowest first. */
function statedLayers(): Map<string, number> {
  const page = readFileSync(join(root, 'docs/architecture.md'), 'utf8');
  const table = page.split('\n\n').find((block) => block.startsWith(`| In \`${engine}/\``)) ?? '';
  const firstCells = table.split('\n').map((row) => row.split('|')[1] ?? '');
  return new Map(
    firstCells.flatMap((cell, row) => [...cell.matchAll(/`(\w+)\/`/g)].map(([, name]) => [name, row] as const)),
  );
}

test.each([
  ['native', includes],
  ['src', imports],
])('no folders of %s use each other in a cycle', (_, uses) => {
  expect(uses.length).toBeGreaterThan(100);
  expect(cycles(uses)).toEqual({});
});

test("the manual's table of layers has the engine's folders, and no others", () => {
  expect([...statedLayers().keys()].toSorted()).toEqual(readdirSync(join(root, engine)).toSorted());
});

test('a folder of the engine includes only itself and the rows above it in that table', () => {
  const layers = statedLayers();
  const layerOf = (path: string) => path.split('/')[2];
  const allowed = ({ file, target }: Use) =>
    layerOf(file) === layerOf(target) ||
    (layers.get(layerOf(target)) ?? Number.NaN) < (layers.get(layerOf(file)) ?? Number.NaN);
  expect(includes.filter((use) => use.file.startsWith(engine) && !allowed(use)).map(describeUse)).toEqual([]);
});

test.each([
  ['through a third folder', ['a/f b/f', 'b/f c/f', 'c/f a/f', 'c/f d/f'], ['a → b', 'b → c', 'c → a']],
  ['between a folder and its subfolder', ['a/f a/x/f', 'a/x/f a/g'], ['a/* → a/x', 'a/x → a/*']],
  ['between two subfolders', ['a/x/f a/y/f', 'a/y/g a/x/g'], ['a/x → a/y', 'a/y → a/x']],
  ['that leaves by one subfolder and returns to another', ['a/x/f b/f', 'b/f a/y/f'], ['a → b', 'b → a']],
])('the check sees a cycle %s', (_, pairs, steps) => {
  const uses = pairs.map((pair) => pair.split(' ')).map(([file, target]) => ({ file, line: 1, target }));
  expect(Object.keys(cycles(uses))).toEqual(steps);
});
