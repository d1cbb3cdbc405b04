import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Backend } from '../spec/resources.js';

/** This file runs from src/, from dist/ and from the benchmark's build, which lie at different depths. */
function findProjectRoot(folder: string): string {
  if (existsSync(join(folder, 'package.json'))) return folder;
  if (folder === dirname(folder)) throw new Error('The package.json of nfft-service is missing.');
  return findProjectRoot(dirname(folder));
}

export const projectRoot = findProjectRoot(import.meta.dirname);

/** The conda environment that holds what the machine lacks. */
export function environmentPath(root: string): string {
  return join(root, '.deps', 'env');
}

export function buildPath(root: string, backend: Backend): string {
  return join(root, 'build', backend);
}

export function addonPath(root: string, backend: Backend): string {
  return join(buildPath(root, backend), `nfft_${backend}.node`);
}
