import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { findToolkit, localArchitectures } from '../../src/setup/toolkit.js';
import { emptyMachine } from './machine.js';

describe('finding the toolkit', () => {
  it.each(['CUDAToolkit_ROOT', 'CUDA_HOME', 'CUDA_PATH', 'CUDA_INSTALL_PATH'])('puts %s before PATH', (variable) => {
    const { host, root, program } = emptyMachine();
    const onPath = program('bin/nvcc');
    const stated = program('toolkit/bin/nvcc');
    expect(findToolkit(host)).toEqual({ nvcc: onPath, foundThrough: 'PATH' });
    host.env[variable] = join(root, 'toolkit');
    expect(findToolkit(host)).toEqual({ nvcc: stated, foundThrough: variable });
  });

  it('names a variable that points at no toolkit', () => {
    const { host, root, program } = emptyMachine();
    program('bin/nvcc');
    host.env.CUDA_HOME = join(root, 'gone');
    expect(findToolkit(host)).toEqual({ whyNot: `CUDA_HOME is set, but ${root}/gone/bin/nvcc does not exist` });
  });
});

describe('the architectures of a local build', () => {
  it.each([
    ['its cards', 'printf "9.0\\n8.6\\n9.0\\n"', '86,90'],
    ['release without a driver', 'exit 9', 'release'],
    ['release for a card newer than the toolkit', 'echo 12.0', 'release'],
  ])('are %s', (_, listing, expected) => {
    const { host, program } = emptyMachine();
    program('bin/nvidia-smi', listing);
    expect(localArchitectures(host, program('bin/nvcc', 'printf "sm_75\\nsm_86\\nsm_90\\n"'))).toBe(expected);
  });
});
