/** The histogram of calls' steps, from the workers' own counts, which include the calls that no API saw. */
import { bucketSeconds, type StepTally } from '../calls/tally.js';
import type { Fleet } from '../queue/fleet.js';

type Labels = Record<string, string>;

/** Prometheus's text for one sample. Its labels hold only the service's own names, which JSON quotes alike. */
function sample(name: string, labels: Labels, value: number): string {
  const pairs = Object.entries(labels).map(([label, text]) => `${label}=${JSON.stringify(text)}`);
  return `${name}{${pairs.join(',')}} ${value}`;
}

function histogramSamples(name: string, labels: Labels, { seconds, counts }: StepTally): string[] {
  let calls = 0;
  const buckets = counts.map((count, index) => {
    calls += count;
    return sample(`${name}_bucket`, { le: String(bucketSeconds[index] ?? '+Inf'), ...labels }, calls);
  });
  return [...buckets, sample(`${name}_sum`, labels, seconds), sample(`${name}_count`, labels, calls)];
}

/** prom-client's histograms take single observations, and cannot be given counts. */
export function callStepsText({ workers, callPorts }: Fleet): string {
  const name = 'nfft_call_step_seconds';
  const samples = workers.flatMap(({ id: worker, backend }) =>
    Object.entries(callPorts.get(worker)?.tally ?? {}).flatMap(([operation, { steps }]) =>
      Object.entries(steps).flatMap(([step, tally]) =>
        histogramSamples(name, { worker, operation, backend, step }, tally),
      ),
    ),
  );
  return [`# HELP ${name} Time of each step of completed calls`, `# TYPE ${name} histogram`, ...samples, ''].join('\n');
}
