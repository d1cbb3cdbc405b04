/** Two network namespaces, joined by a pair of virtual Ethernet devices with a set rate each way. */
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';

/** This machine lacks a program or a right that a link needs. */
export class NoLinkError extends Error {}

/** In the range that is reserved for benchmarks. No other network can be reached from either end. */
const addresses = { near: '198.18.0.1', far: '198.18.0.2' };
type End = keyof typeof addresses;
const ends = ['near', 'far'] as const;

export class Link {
  readonly farAddress = addresses.far;
  /** A namespace lasts as long as its processes. These read our pipe, so they end with us at the latest. */
  private readonly holders: Partial<Record<End, ChildProcess>> = {};

  /** The command under which a process runs at one end. */
  at(end: End): string[] {
    return ['nsenter', `--net=/proc/${this.holders[end]?.pid}/ns/net`];
  }

  async open(): Promise<void> {
    for (const end of ends) await this.hold(end);
    await this.run('near', `ip link add name near type veth peer name far netns ${this.holders.far?.pid}`);
    for (const end of ends) {
      await this.run(end, `ip address add ${addresses[end]}/30 dev ${end}`);
      for (const device of ['lo', end]) await this.run(end, `ip link set dev ${device} up`);
    }
  }

  async shape(gigabits: number): Promise<void> {
    // The bytes that may pass at once after a pause: those of a millisecond.
    const burst = gigabits * 125_000;
    for (const end of ends)
      await this.run(end, `tc qdisc replace dev ${end} root tbf rate ${gigabits}gbit burst ${burst} latency 100ms`);
  }

  close(): void {
    for (const holder of Object.values(this.holders)) holder.kill();
  }

  private async hold(end: End): Promise<void> {
    const holder = spawn('unshare', ['--net', 'sh', '-c', 'echo && exec cat']);
    this.holders[end] = holder;
    const complaint = text(holder.stderr);
    const failure = await Promise.race([
      once(holder.stdout, 'data').then(() => undefined),
      once(holder, 'close').then(() => complaint, String),
    ]);
    if (failure !== undefined) throw new NoLinkError(failure.trim());
  }

  private async run(end: End, command: string): Promise<void> {
    const [program, ...parameters] = [...this.at(end), ...command.split(' ')];
    await promisify(execFile)(program, parameters).catch(({ stderr, message }) => {
      throw new NoLinkError(`${command}: ${(stderr || message).trim()}`);
    });
  }
}
