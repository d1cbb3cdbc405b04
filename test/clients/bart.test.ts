/** The command line on BART's files, with BART itself to make them and to judge the results. */
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { decodeNpy } from '../../src/arrays/values.js';
import { optionalProgram, scratchFolder } from '../support/processes.js';
import { commandLine } from './command-line.js';

const program = optionalProgram('bart');

describe.skipIf(!program)("BART's files", () => {
  const { folder, caller, read, write, run } = commandLine();
  const bart = (...lines: string[]) =>
    lines
      .map((line) =>
        execFileSync(program, line.split(' '), { cwd: folder, encoding: 'utf8', env: { OMP_NUM_THREADS: '1' } }),
      )
      .join('');
  const sizesOf = (name: string) =>
    bart(`show -m ${name}`)
      .match(/AoD:\s*(.*)/)[1]
      .trim()
      .split(/\s+/)
      .map(Number);

  /** Up to a factor, which must be real and positive. */
  function expectLike(reference: string, result: string, tolerance: number) {
    expect(sizesOf(result)).toEqual(sizesOf(reference));
    const [, real, imag, error] = bart(`nrmse -s ${reference} ${result}`).match(/by: (\S+?\d)([+-]\S+)i\s+(\S+)/);
    expect(Math.abs(Number(imag))).toBeLessThan(tolerance * Number(real));
    expect(Number(error)).toBeLessThan(tolerance);
  }

  beforeAll(() => {
    bart(
      'traj -r -x 32 -y 51 traj',
      'phantom -k -t traj ksp',
      'phantom -k -s 3 -t traj coils',
      'phantom -S 3 -x 32 sens',
    );
    bart('traj -r -3 -x 12 -y 40 traj3', 'zeros 4 1 12 40 2 zero3', 'noise -s 1 zero3 ksp3');
    // Five frames of seven spokes, and for the samples two echoes of each.
    bart('traj -r -G -x 16 -y 7 -t 5 turns', 'zeros 11 1 16 7 3 1 2 1 1 1 1 5 zero', 'noise -s 2 zero series');
  });

  test('a scan is reconstructed by one command, which leaves nothing behind', async () => {
    const temporary = scratchFolder();
    await run('inverse --nodes traj --samples ksp.hdr --out image.cfl', 0, { TMPDIR: temporary });
    bart('nufft -i traj ksp reference');
    expectLike('reference', 'image', 0.15);
    expect(readdirSync(temporary)).toEqual([]);
  });

  test('coils and their maps give the image of `bart pics`', async () => {
    await run('inverse --nodes traj.cfl --samples coils.cfl --sensitivities sens.cfl --out sense.cfl');
    bart('pics -t traj coils sens reference');
    expectLike('reference', 'sense', 0.05);
  });

  test.each([
    ['coils in 2D', 'traj', 'coils', '32:40:1'],
    ['coils in 3D', 'traj3', 'ksp3', '12:14:16'],
  ])("%s agree with BART's exact sums in both directions", async (_, nodes, samples, sizes) => {
    await run(`adjoint --nodes ${nodes} --samples ${samples} --modes ${sizes} --out image.cfl`);
    await run(`forward --nodes ${nodes} --coefficients image --out back.cfl`);
    bart(`nufft -s -a -d ${sizes} ${nodes} ${samples} reference`, `nufft -s ${nodes} image again`);
    expectLike('reference', 'image', 1e-4);
    expectLike('again', 'back', 1e-4);
  });

  test('frames return to their dimensions, each with its own trajectory, which the echoes share', async () => {
    await run('adjoint --nodes turns --samples series --modes 16x16 --out movie.cfl');
    expect(sizesOf('movie').slice(0, 11)).toEqual([16, 16, 1, 3, 1, 2, 1, 1, 1, 1, 5]);
    bart(
      'slice 10 3 turns turn',
      'slice 5 1 10 3 series frame',
      'slice 5 1 10 3 movie image',
      'nufft -s -a -d 16:16:1 turn frame reference',
    );
    expectLike('reference', 'image', 1e-4);
  });

  test('frames and maps go forward to coils, and the weights of each frame come back in', async () => {
    bart(
      'phantom -S 3 -x 16 maps',
      'phantom -x 16 head',
      'slice 10 4 turns turn',
      'fmac head maps seen',
      'nufft -s turn seen reference',
    );
    await run('forward --nodes turns --coefficients head --sensitivities maps --out scan.cfl');
    bart('slice 10 4 scan frame');
    expectLike('reference', 'frame', 1e-4);

    await run('density --nodes turns --modes 16x16 --out weights.cfl');
    await run('adjoint --nodes turns --samples scan --weights weights --sensitivities maps --out movie.cfl');
    bart(
      'slice 10 4 weights weight',
      'fmac frame weight weighted',
      'nufft -s -a -d 16:16:1 turn weighted each',
      'fmac -C -s 8 each maps reference',
      'slice 10 4 movie image',
    );
    expectLike('reference', 'image', 1e-4);
  });

  test('a batch sends a shared trajectory once, and a result can be fetched later in either format', async () => {
    const jobs = ['ksp', 'coils'].map((samples) => ({ operation: 'adjoint', inputs: { nodes: 'traj', samples } }));
    write('jobs.json', JSON.stringify(jobs));
    const [first, second] = JSON.parse(await run('batch jobs.json --out-dir results --format cfl --json'));
    expect(first.inputs.nodes).toEqual({ ...second.inputs.nodes, name: 'traj.cfl' });
    await run(`jobs get ${second.id} --out later.cfl`);
    expectLike('results/1-coefficients', 'later', 1e-6);
    expect(decodeNpy((await caller().get(`/v1/arrays/${second.outputs.coefficients.id}`)).bytes).shape).toEqual([
      3, 32, 32,
    ]);
  });

  test.each([
    ['--nodes ksp --samples traj', 'ksp.cfl: for nodes, expected a trajectory of 3 × readout × spokes'],
    ['--nodes traj3 --samples ksp', 'ksp.cfl: expected 12 in dimension 1, the readout, like traj3.cfl, got 32'],
    ['--nodes traj --samples ksp --sensitivities sens', 'sens.cfl: expected 1 in dimension 3, the coils'],
    ['--nodes traj --samples coils --sensitivities sets', 'one set of maps in dimension 4'],
    ['--nodes traj --samples ksp --modes 16x16', 'kx reaches 15.'],
    ['--nodes fewer --samples series', 'expected 1 or 4 in dimension 10, like fewer.cfl, got 5'],
    ['--nodes traj --samples short', 'short.cfl: expected 13056 bytes'],
    ['--nodes traj --samples lone.cfl', 'lone.hdr'],
    ['ksp.cfl', 'say which input it is'],
  ])('inverse %s is refused', async (flags, message) => {
    bart('repmat 4 2 sens sets', 'extract 10 0 4 turns fewer');
    for (const name of ['short.cfl', 'lone.cfl']) write(name, read('ksp.cfl').subarray(8));
    write('short.hdr', read('ksp.hdr'));
    expect(await run(`inverse ${flags}`, 2)).toContain(message);
  });
});
