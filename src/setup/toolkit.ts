/** The CUDA toolkit and the cards of this machine. */
import { join } from 'node:path';
import { findProgram, type Host, isProgram, outputOf } from './host.js';

const rootVariables = ['CUDAToolkit_ROOT', 'CUDA_HOME', 'CUDA_PATH', 'CUDA_INSTALL_PATH'];
const usualRoots = ['/usr/local/cuda', '/opt/cuda'];

export type Toolkit = { nvcc: string; foundThrough: string } | { nvcc?: undefined; whyNot: string };

const nvccIn = (root: string): string => join(root, 'bin', 'nvcc');

/** A variable that is set decides: taking another toolkit in silence would hide the mistake in it. */
export function findToolkit(host: Host): Toolkit {
  const stated = rootVariables.flatMap((variable) => {
    const root = host.env[variable];
    return root ? [{ nvcc: nvccIn(root), foundThrough: variable }] : [];
  });
  if (stated.length > 0) {
    const wrong = stated.map(({ nvcc, foundThrough }) => `${foundThrough} is set, but ${nvcc} does not exist`);
    return stated.find(({ nvcc }) => isProgram(nvcc)) ?? { whyNot: wrong.join('; ') };
  }

  const onPath = findProgram(host, 'nvcc');
  if (onPath) return { nvcc: onPath, foundThrough: 'PATH' };
  const usual = usualRoots.map(nvccIn).find(isProgram);
  if (usual) return { nvcc: usual, foundThrough: 'its usual place' };
  return {
    whyNot:
      `no CUDA toolkit was found: nvcc is not on PATH or in ${usualRoots.join(' or ')}, ` +
      `and none of ${rootVariables.join(', ')} is set`,
  };
}

/**
 * The NFFT_CUDA_ARCHITECTURES for a local build: this machine's cards. It is `release` where there is none, or where
 * one is newer than the toolkit and has to run from PTX.
 */
export function localArchitectures(host: Host, nvcc: string): string {
  const listing = outputOf(host, 'nvidia-smi', ['--query-gpu=compute_cap', '--format=csv,noheader']) ?? '';
  const cards = new Set(listing.match(/^\d+\.\d$/gm)?.map((capability) => capability.replace('.', '')));
  if (cards.size === 0) return 'release';
  const known = outputOf(host, nvcc, ['--list-gpu-code'])?.split('\n') ?? [];
  return [...cards].every((card) => known.includes(`sm_${card}`)) ? [...cards].toSorted().join(',') : 'release';
}
