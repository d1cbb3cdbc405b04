/** The servers and callers of `--suite calls`, each started when a figure first needs it, and how each figure is measured. */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Client } from '../../src/client/index.js';
import type { Options } from '../options.js';
import { Servers } from '../service/servers.js';
import { Caller, type Load } from './caller.js';
import { Link } from './link.js';
import { crowdSize, type FigureName, linkGigabits, type Side } from './results.js';
import { timeTypeScript } from './typescript.js';

/** How long the callers of a crowd call, for each of --repeats. */
const crowdSecondsARepeat = 0.2;

function lazily<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}

export class Stage {
  /** The one that has the rivals too. */
  readonly caller: Caller;
  private readonly options: Options;
  private readonly servers: Servers;
  private readonly callers: Caller[] = [];

  readonly url = lazily(() => this.servers.serve(this.options));
  private readonly client = lazily(async () => new Client({ url: await this.url() }));
  private readonly crowd = lazily(() => Array.from({ length: crowdSize }, () => this.newCaller()));
  private readonly bareUrl = lazily(async () => {
    const script = join(import.meta.dirname, 'bare-main.js');
    return this.servers.start(script, [await this.servers.start(script, [])]);
  });
  private readonly remote = lazily(async () => {
    const link = new Link();
    this.servers.onStop(() => link.close());
    await link.open();
    await link.shape(1);
    const [host, key] = [link.farAddress, randomUUID()];
    const servers = new Servers(this.servers.folder, [...link.at('far'), 'env', `NFFT_API_KEYS=bench:${key}`]);
    this.servers.onStop(() => servers.stop());
    const url = await servers.serve(this.options, { host, 'call-host': host });
    return { link, url, key, caller: this.newCaller(link.at('near')) };
  });

  constructor(options: Options, folder: string) {
    this.options = options;
    this.servers = new Servers(folder);
    this.caller = this.newCaller();
  }

  async measure(figure: FigureName, load: Load): Promise<Side> {
    const { repeats } = this.options;
    // The exact sums come from this caller, which may have a GPU for them.
    await this.caller.load(load);
    switch (figure) {
      case 'auto':
      case 'streams':
      case 'relay':
        return this.caller.ask(load, 'time_plan', { url: await this.url(), calls: figure, repeats });
      case 'drop-in':
        return this.caller.ask(load, 'time_drop_in', { url: await this.url(), repeats });
      case 'proxy':
        return this.caller.ask(load, 'time_bare', { url: await this.bareUrl(), repeats });
      case 'typescript':
        return timeTypeScript(await this.client(), load, repeats);
      case 'crowd':
        return this.timeCrowd(load);
      default:
        return this.timeOverLink(load, linkGigabits[figure]);
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.callers.map((caller) => caller.stop()));
    await this.servers.stop();
  }

  private newCaller(wrapper?: string[]): Caller {
    const caller = new Caller(this.options, wrapper);
    this.callers.push(caller);
    return caller;
  }

  private async timeCrowd(load: Load): Promise<Side> {
    const url = await this.url();
    const together = async (callers: Caller[], seconds: number): Promise<Required<Side>[]> => {
      const start = Date.now() / 1000 + 0.02;
      const counts = callers.map((caller) => caller.ask<Required<Side>>(load, 'count_calls', { url, start, seconds }));
      // Even after a failure, so that none disturbs the next figure.
      await Promise.allSettled(counts);
      return Promise.all(counts);
    };
    const seconds = crowdSecondsARepeat * this.options.repeats;
    // The first round starts the processes and sends the nodes, and the second warms up.
    for (const warmUp of [0, seconds / 4]) await together(this.crowd(), warmUp);
    const [alone] = await together(this.crowd().slice(0, 1), seconds / 2);
    const sides = await together(this.crowd(), seconds);
    const rate = sides.reduce((sum, { ms }) => sum + 1 / ms, 0);
    return {
      ...sides[0],
      ms: 1 / rate,
      runs: sides.reduce((sum, { runs }) => sum + runs, 0),
      error: Math.max(alone.error, ...sides.map(({ error }) => error)),
      via: [...new Set(sides.map(({ via }) => via))].join('+'),
      aloneMs: alone.ms,
      shares: sides.map(({ ms }) => crowdSize / ms / rate),
    };
  }

  private async timeOverLink(load: Load, gigabits: number): Promise<Side> {
    const { link, url, key, caller } = await this.remote();
    await link.shape(gigabits);
    // What a client on another machine chooses. On this one, it would find the worker's shared memory.
    return caller.ask(load, 'time_plan', { url, key, calls: 'streams', repeats: this.options.repeats });
  }
}
