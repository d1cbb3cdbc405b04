/** The files that both we and the rival read: bare little-endian values, with no header. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Precision } from '../src/spec/accuracy.js';
import { elementCount } from '../src/spec/dtype.js';
import type { Case } from './cases.js';
import { Generator } from './generate.js';

export interface CaseFiles {
  nodes: string;
  /** Every input of one precision is the start of this file. */
  noise: string;
  output: string;
}

export class Scratch {
  readonly folder: string;
  readonly generator = new Generator();
  private nodesWritten = '';

  constructor(parent: string) {
    this.folder = mkdtempSync(join(parent, 'nfft-bench-'));
    // Also after an interrupt, because the folder holds gigabytes and may be in memory.
    process.once('exit', () => rmSync(this.folder, { recursive: true, force: true }));
    writeFileSync(join(this.folder, 'output'), '');
  }

  private noisePath(precision: Precision): string {
    return join(this.folder, `noise-${precision}`);
  }

  async writeNoise(cases: Case[]): Promise<void> {
    for (const precision of ['single', 'double'] as const) {
      const sizes = cases
        .filter((problem) => problem.precision === precision)
        .map(({ batch, nodes, modes }) => 2 * batch * Math.max(nodes, elementCount(modes)));
      await this.generator.write({ path: this.noisePath(precision), precision, rows: Math.max(0, ...sizes) });
    }
  }

  /** They last until the next call. */
  async filesOf(problem: Case): Promise<CaseFiles> {
    const { precision, layout, modes, nodes: rows } = problem;
    const nodes = join(this.folder, 'nodes');
    const wanted = JSON.stringify([precision, layout, modes, rows]);
    if (wanted !== this.nodesWritten) await this.generator.write({ path: nodes, precision, rows, nodesOf: problem });
    this.nodesWritten = wanted;
    return { nodes, noise: this.noisePath(precision), output: join(this.folder, 'output') };
  }

  close(): Promise<void> {
    return this.generator.close();
  }
}
