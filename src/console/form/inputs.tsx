/** The operation's inputs, and where each comes from. */
import type { VNode } from 'preact';
import { attach, repick } from './attach.js';
import { Chooser, dropTarget } from './chooser.js';
import { type Attachment, type Draft, operationOf, severalInputs, sourceOf } from './draft.js';
import { Required } from './fields.js';
import { formatPicks, parsePicks } from './picks.js';
import { inputHints } from './wording.js';

/** Chooses among the columns or arrays of a file that holds several inputs. */
function PartChoice({ input, part, attachment }: { input: string; part: string; attachment: Attachment }): VNode {
  const { arrays, table } = attachment.summary ?? {};
  const names = (arrays ?? table?.columns ?? []).map(({ name }) => name);
  const choose = (chosen: string): void => {
    // A table's layout may supply what is merely not picked, so there "none" has to be said.
    const picks = { ...parsePicks(attachment.pick), [input]: chosen || (attachment.summary?.curve ? '' : undefined) };
    repick(attachment, { pick: formatPicks(picks) });
  };
  return (
    <select
      aria-label={`Source of ${input}`}
      value={part}
      onChange={({ currentTarget }) => choose(currentTarget.value)}
    >
      <option value="">none</option>
      {[...new Set([...names, part])].filter(Boolean).map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}

export function Inputs({ current, faulty }: { current: Draft; faulty: string | undefined }): VNode {
  const several = current.attachments.find(({ role, summary }) => role === severalInputs && summary);
  return (
    <ul class="inputs" aria-label="Inputs">
      {Object.entries(operationOf(current).inputs).map(([input, { optional }]) => {
        const own = current.attachments.find(({ role }) => role === input);
        const onFiles = (files: File[]): void => attach(files, input);
        const isFaulty = faulty === `inputs.${input}`;
        // A table's column of ids is what gives it offsets.
        const canPick = several && !own && !(input === 'offsets' && several.summary?.table);
        return (
          <li key={input} class={isFaulty ? 'faulty' : undefined} {...dropTarget(onFiles)}>
            <div>
              <b>{input}</b>
              {!optional && <Required />} <small>{inputHints[input]}</small>
            </div>
            {own && <span class="source">{own.name}</span>}
            {canPick && <PartChoice input={input} part={sourceOf(current, input)?.part ?? ''} attachment={several} />}
            <Chooser label={`File for ${input}`} onFiles={onFiles} isFaulty={isFaulty}>
              File…
            </Chooser>
          </li>
        );
      })}
    </ul>
  );
}
