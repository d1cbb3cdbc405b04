/** The Python process that runs other libraries or our client: a line of JSON in on stdin, and a line of JSON back on descriptor 3. */
import { type ChildProcess, spawn } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { projectRoot } from '../src/setup/paths.js';

const keptLogCharacters = 2000;

const running = new Set<ChildProcess>();
// One that is busy or hung would not see its input end.
process.once('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});

export class Peer {
  /** False once the process has ended or been given up. */
  alive = true;
  private readonly child: ChildProcess;
  private readonly replies: AsyncIterator<string, undefined>;
  private readonly closed: Promise<unknown>;
  private log = '';

  /** `wrapper` is a command that the process runs under. */
  constructor(python: string, script = 'main.py', wrapper: string[] = []) {
    const [program, ...parameters] = [...wrapper, python, join(projectRoot, 'bench', 'peer', script)];
    const paths = [join(projectRoot, 'clients/python/src'), process.env.PYTHONPATH];
    const env = { ...process.env, PYTHONPATH: paths.filter(Boolean).join(delimiter) };
    this.child = spawn(program, parameters, { env, stdio: ['pipe', 'ignore', 'pipe', 'pipe'] });
    running.add(this.child.once('close', () => running.delete(this.child)));
    const remember = (text: Buffer | Error): void => {
      this.log = (this.log + String(text)).slice(-keptLogCharacters);
    };
    this.child.on('error', remember);
    this.child.stdin?.on('error', () => {});
    this.child.stderr?.on('data', remember);
    this.closed = new Promise((resolve) => this.child.once('close', resolve));
    this.replies = createInterface({ input: this.child.stdio[3] as Readable })[Symbol.asyncIterator]();
  }

  /** Calls a method of the peer's session. Past `timeoutMs` the process is killed. */
  async call<Reply>(method: string, parameters: object, timeoutMs?: number): Promise<Reply> {
    const giveUp = (): void => {
      this.log = `no answer in ${Math.round(timeoutMs ?? 0)} ms`;
      this.child.kill('SIGKILL');
    };
    const timer = timeoutMs === undefined ? undefined : setTimeout(giveUp, timeoutMs);
    this.child.stdin?.write(`${JSON.stringify({ method, parameters })}\n`);
    const line = await Promise.race([
      this.replies.next().then(({ value }) => value),
      this.closed.then(() => undefined),
    ]);
    clearTimeout(timer);
    if (line === undefined) {
      await this.stop();
      throw new Error(this.log.trim().split('\n').at(-1) || `the peer ended with ${this.child.signalCode}`);
    }
    const { result, failure } = JSON.parse(line);
    if (failure !== undefined) throw new Error(failure);
    return result;
  }

  async stop(): Promise<void> {
    this.alive = false;
    this.child.kill('SIGKILL');
    await this.closed;
  }
}
