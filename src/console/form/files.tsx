/** The files of the draft. */
import type { VNode } from 'preact';
import { Choice, Entry } from '../parts/controls.js';
import { formatBytes } from '../parts/format.js';
import { Alert, focusHeading } from '../parts/notices.js';
import { attach, inspection, reassign, repick } from './attach.js';
import { Chooser } from './chooser.js';
import { type Attachment, type Draft, detach, operationOf, severalInputs, takesCurves } from './draft.js';
import { Contents, describeContents, Preview } from './preview.js';

function Picking({ attachment, isCurve }: { attachment: Attachment; isCurve: boolean }): VNode {
  const refusal = isCurve ? attachment.summary?.refusal : undefined;
  const example = isCurve
    ? 'times=mjd,values=mag'
    : `${attachment.role === severalInputs ? 'nodes' : attachment.role}=x:y`;
  return (
    <>
      {refusal && (
        <Alert>
          {refusal.detail}{' '}
          {refusal.pick && (
            <button type="button" onClick={() => repick(attachment, { pick: refusal.pick })}>
              Pick {refusal.pick}
            </button>
          )}
        </Alert>
      )}
      <div class="fields">
        <Entry
          label="Pick"
          placeholder={`e.g. ${example}`}
          value={attachment.pick}
          onChange={(pick) => repick(attachment, { pick })}
        />
        {isCurve && (
          <Entry
            label="Only rows where"
            placeholder="e.g. quality=0"
            value={attachment.where}
            onChange={(where) => repick(attachment, { where })}
          />
        )}
      </div>
    </>
  );
}

function FileCard({ attachment, current }: { attachment: Attachment; current: Draft }): VNode {
  const { key, name, role, files, storedId, summary, problem, pick, where } = attachment;
  const operation = operationOf(current);
  const roles = {
    ...(!(role in operation.inputs) &&
      role !== severalInputs && { [role]: role ? `${role}, which ${operation.name} does not take` : 'choose…' }),
    ...Object.fromEntries(Object.keys(operation.inputs).map((input) => [input, input])),
    ...(!storedId && { [severalInputs]: 'several inputs' }),
  };
  const size = storedId ? 'on the service' : formatBytes(files.reduce((sum, file) => sum + file.size, 0));
  const remove = (): void => {
    focusHeading();
    detach(key);
  };
  return (
    <li>
      <div class="spread">
        <div class="name">
          <b>{name}</b>
          <div class="quiet">{[describeContents(attachment), size].filter(Boolean).join(' · ')}</div>
        </div>
        <div class="controls">
          <Choice
            label="Use as"
            name={`Use ${name} as`}
            value={role}
            options={roles}
            onChange={(to) => reassign(attachment, to)}
          />
          <button type="button" aria-label={`Remove ${name}`} onClick={remove}>
            Remove
          </button>
        </div>
      </div>
      {problem && (
        <Alert>
          {problem}{' '}
          <Chooser label={`Choose ${name} again`} onFiles={(again) => attach(again, role, { pick, where })}>
            Choose again…
          </Chooser>
        </Alert>
      )}
      {summary && <Contents summary={summary} />}
      {role && !storedId && summary?.format !== 'npy' && (
        <Picking attachment={attachment} isCurve={role === severalInputs && takesCurves(operation)} />
      )}
    </li>
  );
}

export function Files({ current }: { current: Draft }): VNode {
  const reading = inspection.value;
  return (
    <>
      <div class={current.attachments.length > 0 ? 'drop slim' : 'drop'}>
        <p>Drop files anywhere on this page</p>
        <Chooser label="Choose files" onFiles={attach}>
          Choose files…
        </Chooser>
        <small>.npy, .npz, text tables, FITS tables or Parquet</small>
      </div>
      <div role="status">
        {reading && (
          <label class="progress">
            Reading {reading.name}
            <progress value={reading.share} />
          </label>
        )}
        {current.notice && <p class="note">{current.notice}</p>}
      </div>
      <ul class="files" aria-label="Files">
        {current.attachments.map((attachment) => (
          <FileCard key={attachment.key} attachment={attachment} current={current} />
        ))}
      </ul>
      <Preview current={current} />
    </>
  );
}
