/** What the threads of `threads.ts` run. */
import { constants, getPriority, setPriority } from 'node:os';
import { move, transferableSymbol, valueSymbol } from 'piscina';
import runTask, { type Task } from './task.js';
import { buffersIn } from './transfer.js';

// Linux sets this for the calling thread alone, so the event loop comes first where the cores are all busy.
setPriority(Math.min(getPriority() + 5, constants.priority.PRIORITY_LOW));

/** A result's arrays go back without a copy. */
function moved(result: unknown): unknown {
  return move({ [transferableSymbol]: buffersIn(result), [valueSymbol]: result } as never);
}

export default async function runAndMove(task: Task): Promise<unknown> {
  return moved(await runTask(task));
}

export async function call(task: { module: string; name: string; argument: unknown }): Promise<unknown> {
  return moved((await import(task.module))[task.name](task.argument));
}

export async function load(modules: string[]): Promise<void> {
  await Promise.all(modules.map((module) => import(module)));
}
