/** A solver's job as a caller runs it: over HTTP, on stored arrays, and with the result read back. */
import { readFileSync } from 'node:fs';
import { encodeNpyHeader } from '../../src/arrays/npy.js';
import { Client } from '../../src/client/index.js';
import type { Job } from '../../src/spec/resources.js';
import type { Served } from '../results.js';
import { store } from '../service/figure.js';
import { callJson, transfer } from '../service/http.js';
import { Servers } from '../service/servers.js';
import { inRounds, median } from '../timing.js';
import type { Entry, Workshop } from './contest.js';

export async function timeServed({ options, folder }: Workshop, { job, errorOf }: Entry): Promise<Served> {
  const servers = new Servers(folder);
  try {
    const url = await servers.serve(options);
    const inputs: Record<string, { id: string }> = {};
    for (const [name, array] of Object.entries(job.inputs)) {
      inputs[name] = await store(url, Buffer.concat([encodeNpyHeader(array), readFileSync(array.path)]));
    }
    const spec = JSON.stringify({ ...job, inputs });
    const asked = { 'content-type': 'application/json', prefer: 'wait=3600', accept: 'application/x-npy' };
    const runs = await inRounds(options.repeats, async () => {
      const start = performance.now();
      const { headers } = await transfer(`${url}/v1/jobs`, asked, [spec]);
      return { roundTripMs: performance.now() - start, ...(await callJson<Job>(url + headers.location)) };
    });
    const [{ timings, outputs }] = runs.slice(-1);
    const { data } = await new Client({ url }).download(Object.values(outputs)[0]);
    return {
      roundTripMs: median(runs.map((run) => run.roundTripMs)),
      inJobMs: median(runs.map((run) => run.settings?.computeMs as number)),
      timings,
      error: errorOf(data),
    };
  } finally {
    await servers.stop();
  }
}
