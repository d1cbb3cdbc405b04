/** A service with keys for the console's tests, and what those tests have in common. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { Random } from '../../bench/random.js';
import { encodeNpy } from '../../src/arrays/values.js';
import { Caller } from '../support/caller.js';
import { nginx, startNginx } from '../support/nginx.js';
import { scratchFolder, start, until } from '../support/processes.js';
import { type desktop, type Open, patienceMs, type Tab } from './browser.js';

const owners = Array.from({ length: 40 }, (_, index) => `user${index}`);
export const secretOf = (owner: string) => `the-long-secret-of-${owner}`;

export async function signIn(tab: Tab, owner: string) {
  await tab.fill('API key', secretOf(owner));
  await tab.page.keyboard.press('Enter');
  await tab.sees(`Key of ${owner}`, 'header');
}

/**
 * Gives a function that makes a user who has no jobs yet. The console is under a path prefix where there is an nginx,
 * since an address that is right there is right at the root too.
 */
export function useService() {
  let url: string;
  let count = 0;
  beforeAll(async () => {
    const service = await start('serve', { NFFT_API_KEYS: owners.map((name) => `${name}:${secretOf(name)}`).join() });
    url = nginx ? await startNginx(service.url) : service.url;
  });
  return (open: Open) => {
    const owner = owners[count++];
    const caller = new Caller(url, secretOf(owner));
    const visit = async (page = '', viewport?: typeof desktop) => {
      const tab = await open(`${url}/#${page}`, { viewport });
      await signIn(tab, owner);
      return tab;
    };
    const jobs = async () => (await caller.get('/v1/jobs')).body.jobs;
    return { url, owner, caller, visit, jobs };
  };
}

/** Writes files into a new folder, and gives their paths. */
export function onDisk(files: Record<string, string | Buffer>) {
  const folder = scratchFolder();
  return Object.entries(files).map(([name, content]) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  });
}

export const npy = (shape: number[], real: number[], imag?: number[]) => encodeNpy({ shape, real, imag });

/** The time, value and error of each of 120 points. */
export function starRows(period: number) {
  const random = new Random(5);
  return Array.from({ length: 120 }, (_, index) => {
    const time = (index + random.uniform()) / 3;
    return [time, 4 + Math.sin((2 * Math.PI * time) / period) + 0.1 * random.uniform(), 0.1];
  });
}

export const starTable = (period: number) => `t,mag,magerr\n${starRows(period).join('\n')}\n`;

/** Nodes in cycles, and samples whose adjoint has one bright mode for each item. */
export function planeWaves(modes: number[][], count = 400) {
  const random = new Random(7);
  const nodes = Array.from({ length: count }, () => modes[0].map(() => random.uniform() - 0.5));
  const phases = modes.flatMap((mode) =>
    nodes.map((node) => -2 * Math.PI * node.reduce((sum, x, axis) => sum + x * mode[axis], 0)),
  );
  return {
    nodes: npy([count, modes[0].length], nodes.flat()),
    samples: npy([modes.length, count], phases.map(Math.cos), phases.map(Math.sin)),
  };
}

export async function expectPeriod(tab: Tab, period: number) {
  const shown = async () => Number.parseFloat((await tab.texts('.facts')).join().split(/period\s+/)[1]);
  await expect.poll(shown, { timeout: patienceMs }).toBeCloseTo(period, 2);
}

export interface Drawn {
  x: number[];
  y: number[];
  range: number[];
  /** The coordinates and the height of the highest point or cell of the first trace. */
  top: { x: number; y: number; z?: number };
  points: number;
}

/** What the plot with this title has drawn, as Plotly holds it. */
function readPlot(title: string): Drawn | undefined {
  const plot = document.querySelector<any>(`figure[aria-label="${title}"] .plot`);
  if (!plot?.layout?.xaxis?.range) return undefined;
  const [{ x = [], y = [], z, x0, dx, y0, dy, transpose }] = plot.data;
  const heights: number[] = z?.flat() ?? y;
  const at = heights.indexOf(heights.reduce((a, b) => Math.max(a, b)));
  const cell = z && [at % z[0].length, Math.floor(at / z[0].length)];
  if (transpose) cell.reverse();
  const top = z ? { x: x0 + cell[0] * dx, y: y0 + cell[1] * dy, z: heights[at] } : { x: x[at], y: y[at] };
  return { x, y, top, range: plot.layout.xaxis.range, points: heights.length };
}

/** Waits until a plot is drawn in a way that `isDone` accepts. */
export async function drawn(tab: Tab, title: string, isDone = (_plot: Drawn) => true) {
  let plot: Drawn | undefined;
  const probe = async () => {
    plot = await tab.page.evaluate(readPlot, title);
    return plot && isDone(plot) && plot;
  };
  return until(probe, patienceMs).catch((cause) => {
    throw new Error(`${title} is drawn as ${JSON.stringify({ ...plot, x: undefined, y: undefined })}`, { cause });
  });
}
