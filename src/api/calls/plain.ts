/** Calls that come as a job does, as JSON or as a form, and are answered with JSON or a .npy file. */
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { encodeNpyHeader } from '../../arrays/npy.js';
import { decodeNpy, encodeNpy } from '../../arrays/values.js';
import type { Answer } from '../../calls/messages.js';
import { planWithFleet } from '../../intake/preflight.js';
import { dataBytes } from '../../spec/dtype.js';
import type { Origin } from '../../spec/origin.js';
import { inputsOf, type JobSpec, parseSpec } from '../../spec/spec.js';
import { checkTextSize, setServerTiming, startAnswer, valuesAsJson } from '../downloads.js';
import { type HeldArray, MemoryKeeper } from '../memory-keeper.js';
import { chooseFormat, npyType } from '../negotiation.js';
import { reportError } from '../problems.js';
import { readSpecAndFiles } from '../uploads.js';
import { forwardToCaller, gather } from './forward.js';
import { type NextValues, relayCall } from './relay.js';

function checkFitsJson(outputs: { shape: number[] }[]): void {
  for (const { shape } of outputs) checkTextSize(shape, `send Accept: ${npyType}, or submit a job`);
}

/** Applies a job's checks. The spec that it returns names only the stored inputs, and the others are in `held`. */
async function readCall(
  request: FastifyRequest,
  keeper: MemoryKeeper,
  wantsJson: boolean,
): Promise<{ spec: JobSpec; held: Record<string, HeldArray> }> {
  const { config, services } = request.server;
  const { spec: sent, uploads } = await readSpecAndFiles(request, keeper);
  const spec = parseSpec(sent);
  const proposal = { caller: request, specs: [spec], uploads };
  const [plan] = await planWithFleet(services.ledger, proposal, config, services.directory.fleetFor(spec.backend));
  if (wantsJson) checkFitsJson(Object.values(plan.outputs));

  const held = { ...uploads };
  const inputs: Record<string, { id: string }> = {};
  for (const [name, input] of inputsOf(spec)) {
    if ('id' in input) inputs[name] = input;
    else held[name] = await keeper.keepArray([encodeNpy(input)].values());
  }
  return { spec: { ...spec, inputs }, held };
}

async function sendFirstOutput(reply: FastifyReply, { result, arrays }: Answer, next: NextValues): Promise<void> {
  const [first, ...others] = arrays;
  const header = encodeNpyHeader(first);
  setServerTiming(reply, result.timings);
  startAnswer(reply.type(npyType).header('content-length', header.length + dataBytes(first)));
  reply.raw.write(header);
  await forwardToCaller(next(dataBytes(first)), reply);
  // The session is of use again only once the rest has been read.
  for (const other of others) await finished(Readable.from(next(dataBytes(other))).resume());
  reply.raw.end();
}

/** How the inputs that came from a table were read, if any did. */
function originsOf(held: Record<string, HeldArray>): { inputs?: Record<string, Origin> } {
  const origins = Object.entries(held).flatMap(([name, { origin }]) => (origin ? [[name, origin] as const] : []));
  return origins.length > 0 ? { inputs: Object.fromEntries(origins) } : {};
}

async function readAsJson({ result, arrays }: Answer, next: NextValues): Promise<object> {
  // The plan may not have known an output's size, as when a periodogram chooses its own grid.
  checkFitsJson(arrays);
  const outputs: Record<string, object> = {};
  for (const array of arrays) {
    const values = decodeNpy(Buffer.concat([encodeNpyHeader(array), ...(await gather(next(dataBytes(array))))]));
    outputs[array.name] = { shape: values.shape, dtype: values.dtype, ...valuesAsJson(values) };
  }
  return { ...result, outputs };
}

export async function answerPlainCall(reply: FastifyReply): Promise<void> {
  const { config, services } = reply.server;
  const wantsJson = chooseFormat(reply, ['json', 'npy']) === 'json';
  const keeper = new MemoryKeeper(services.callMemory, config.maxArrayBytes);
  try {
    const { spec, held } = await readCall(reply.request, keeper, wantsJson);
    const inputs = Object.entries(held);
    await relayCall(reply, {
      spec,
      arrays: inputs.map(([name, { descr, shape, fortranOrder }]) => ({ name, descr, shape, fortranOrder })),
      values: inputs.map(([, { values }]) => values),
      attempts: config.maxAttempts,
      async deliver(answer, next) {
        if (wantsJson) reply.send({ ...(await readAsJson(answer, next)), ...originsOf(held) });
        else await sendFirstOutput(reply, answer, next);
      },
    });
  } catch (error) {
    if (!reply.sent) throw error;
    reportError(error as Error, reply.request);
  } finally {
    keeper.release();
  }
}
