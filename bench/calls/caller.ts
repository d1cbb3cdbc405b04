/** A Python process that calls the service and the rivals: bench/peer/calls.py. */
import type { Case, Operation } from '../cases.js';
import type { CaseFiles } from '../data.js';
import type { Options } from '../options.js';
import { Peer } from '../peer.js';
import type { RivalName, Side } from './results.js';

/** A problem with its data, and some of its outputs by the exact sum, which the first caller to load it fills in. */
export interface Load {
  case: Case;
  operation: Operation;
  files: CaseFiles;
  verify: number;
  exact?: [index: number, real: number, imaginary: number][];
}

export interface Library {
  name: string;
  settings: string[];
}

/** On a GPU, some of the rival's settings take a thousand times the best. */
const gpuTrialMs = 6000;

/** Where a request has crashed or hung the process, the next gets a new one. */
export class Caller {
  private readonly options: Options;
  private readonly wrapper: string[];
  /** The requests that a new process needs first. */
  private readonly setUp: [method: string, parameters: object][] = [];
  private peer?: Peer;
  private loaded?: Load;

  constructor(options: Options, wrapper: string[] = []) {
    this.options = options;
    this.wrapper = wrapper;
  }

  private get patienceMs(): number {
    return (this.options.backend === 'cuda' ? 5000 : 60_000) * Math.max(5, this.options.repeats);
  }

  private async running(): Promise<Peer> {
    if (this.peer?.alive) return this.peer;
    this.peer = new Peer(this.options.python, 'calls.py', this.wrapper);
    this.loaded = undefined;
    for (const [method, parameters] of this.setUp) await this.peer.call(method, parameters, this.patienceMs);
    return this.peer;
  }

  async prepare<Reply>(method: string, parameters: object = {}): Promise<Reply> {
    const reply = await (await this.running()).call<Reply>(method, parameters, this.patienceMs);
    this.setUp.push([method, parameters]);
    return reply;
  }

  async load(load: Load): Promise<Peer> {
    const peer = await this.running();
    if (this.loaded !== load) load.exact = await peer.call('load', load);
    this.loaded = load;
    return peer;
  }

  async ask<Reply = Side>(load: Load, method: string, parameters: object, timeoutMs = this.patienceMs): Promise<Reply> {
    return (await this.load(load)).call(method, parameters, timeoutMs);
  }

  /** Tries each setting briefly, and times the fastest. */
  async timeRival(load: Load, library: RivalName, { settings }: Library): Promise<Side> {
    const trials: Record<string, number | string> = {};
    let best: { setting: string; ms: number } | undefined;
    for (const setting of settings) {
      try {
        const timeoutMs = library === 'cufinufft' && best ? gpuTrialMs : undefined;
        const ms = await this.ask<number>(load, 'try_setting', { library, setting }, timeoutMs);
        trials[setting] = ms;
        if (!best || ms < best.ms) best = { setting, ms };
      } catch (error) {
        trials[setting] = (error as Error).message;
      }
    }
    if (!best) throw new Error(`every setting failed, the default with: ${trials[settings[0]]}`);
    const { setting } = best;
    const { repeats } = this.options;
    return { ...(await this.ask(load, 'time_rival', { library, setting, repeats })), setting, trials };
  }

  async stop(): Promise<void> {
    await this.peer?.stop();
  }
}
