import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));
const read = (path: string) => readFileSync(join(root, path), 'utf8');
const exists = (path: string) => existsSync(join(root, path));
const matches = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]);
const proseOf = (page: string) => read(page).replace(/```.*?```/gs, '');

const manual = readdirSync(join(root, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
/** A page may name a path from any of these. */
const bases = ['.', 'src', 'test', 'native/cunfft'];

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page: string): string[] {
  return matches(proseOf(page), /^#+ (.+)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

describe.each(['README.md', 'CHANGELOG.md', ...manual])('%s', (page) => {
  test('links to files and headings that exist', () => {
    const broken = matches(proseOf(page), /\]\((?!https?:)(.+?)\)/g).filter((link) => {
      const [path, anchor] = link.split('#');
      const target = join(dirname(page), path || basename(page));
      return !exists(target) || (anchor && !anchorsOf(target).includes(anchor));
    });
    expect(broken).toEqual([]);
  });

  test('names source files and folders that exist', () => {
    const files = matches(read(page), /(?<![\w./-])((?:[\w-]+\/)+[\w.-]+\.(?:ts|py|h|cuh|cpp|cu|md|conf|yaml))\b/g);
    const folders = matches(read(page), /(?<![\w./-])((?:src|native|test|bench|clients|docker)\/[\w/-]*)[`\s]/g);
    const missing = [...files, ...folders].filter(
      (path) =>
        ![...bases, dirname(page)].some((base) => exists(join(base, path)) || exists(join(base, `${path}.test.ts`))),
    );
    expect(missing).toEqual([]);
  });
});

test('the npm scripts that the manual names exist', () => {
  const { scripts } = JSON.parse(read('package.json'));
  const named = ['README.md', ...manual].flatMap((page) => matches(read(page), /npm run (?:-\S+ )*([\w:]+)/g));
  expect(named.filter((name) => !(name in scripts))).toEqual([]);
});

test('the README lists every page of the manual', () => {
  expect(manual.filter((page) => !read('README.md').includes(`](${page})`))).toEqual([]);
});
