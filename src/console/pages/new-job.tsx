import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { attach } from '../form/attach.js';
import { change, draft, emptyDraft, operationOf, operations } from '../form/draft.js';
import { type Example, examples } from '../form/examples.js';
import { Fields } from '../form/fields.js';
import { Files } from '../form/files.js';
import { Inputs } from '../form/inputs.js';
import { Offers } from '../form/offers.js';
import { FieldError } from '../form/schema.js';
import { failure, sending, submit } from '../form/submit.js';
import { Choice } from '../parts/controls.js';
import { formatBytes } from '../parts/format.js';
import { Failure, focusHeading, Heading, Prose } from '../parts/notices.js';
import { Refusal } from '../service/api.js';

function fieldOf(error: Error | undefined): string | undefined {
  if (error instanceof FieldError) return error.field;
  return error instanceof Refusal ? error.problem.field?.replace(/^jobs\[\d+\]\./, '') : undefined;
}

function runExample(label: string, { operation, texts, files }: Example): void {
  draft.value = { ...emptyDraft, operation, texts: { ...texts, label } };
  attach(files);
  void submit();
}

function clear(): void {
  draft.value = emptyDraft;
  focusHeading();
}

/** Stays at the foot of the window, so that Run, its progress and its failure are in view wherever the user is. */
function RunBar(): VNode {
  const upload = sending.value;
  return (
    <div class="run-bar">
      <Failure error={failure.value} />
      <div class="row">
        <button type="submit" class="primary" aria-disabled={Boolean(upload)}>
          Run
        </button>
        {upload ? (
          <>
            <label class="progress">
              {upload.totalBytes > 0
                ? `Sent ${formatBytes(upload.sentBytes)} of ${formatBytes(upload.totalBytes)}`
                : 'Sending'}
              <progress value={upload.sentBytes} max={upload.totalBytes || 1} />
            </label>
            <button type="button" onClick={upload.stop}>
              Stop
            </button>
          </>
        ) : (
          <button type="button" class="link" onClick={clear}>
            Clear the form
          </button>
        )}
      </div>
    </div>
  );
}

export function NewJob(): VNode {
  const current = draft.value;
  const faulty = fieldOf(failure.value);
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus(), [failure.value]);
  const onSubmit = (event: Event): void => {
    event.preventDefault();
    void submit();
  };
  return (
    <form ref={form} onSubmit={onSubmit} noValidate>
      <Heading title="New job" />
      <div class="pair">
        <section>
          <h2>Files</h2>
          <Files current={current} />
          {current.attachments.length === 0 && (
            <>
              <h3>Or run an example</h3>
              <div class="row">
                {Object.entries(examples).map(([label, make]) => (
                  <button key={label} type="button" onClick={() => runExample(label, make())}>
                    {label}
                  </button>
                ))}
              </div>
            </>
          )}
        </section>
        <section>
          <div class="operation">
            <Choice
              label="Operation"
              value={current.operation}
              options={Object.fromEntries(operations.value.map(({ name }) => [name, name]))}
              onChange={(operation) => change({ operation, notice: undefined })}
            />
            <small>
              <Prose text={operationOf(current).schema.description ?? ''} />
            </small>
          </div>
          <Inputs current={current} faulty={faulty} />
          <Offers current={current} />
          <Fields current={current} faulty={faulty} />
        </section>
      </div>
      <RunBar />
    </form>
  );
}
