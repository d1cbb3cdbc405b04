/** Buttons that start something. */
import { useMutation } from '@tanstack/preact-query';
import type { ComponentChildren, VNode } from 'preact';
import { useId, useRef } from 'preact/hooks';
import { Failure } from './notices.js';

interface ActionProps {
  act: () => Promise<unknown>;
  label?: string;
  kind?: 'primary' | 'danger';
  children: ComponentChildren;
}

/** The second click of a double click may land on whatever the first one brought up. */
export const isRepeatedClick = ({ detail }: MouseEvent): boolean => detail > 1;

/** Does one thing at a time, and shows its failure. It is never `disabled`, which would drop the keyboard's focus. */
export function Action({ act, label, kind, children }: ActionProps): VNode {
  const { mutate, isPending, error } = useMutation({ mutationFn: act });
  const onClick = (event: MouseEvent): void => {
    if (!isPending && !isRepeatedClick(event)) mutate();
  };
  return (
    <>
      <button type="button" class={kind} aria-label={label} aria-disabled={isPending} onClick={onClick}>
        {children}
      </button>
      <Failure error={error} />
    </>
  );
}

/** An action that cannot be undone, and so asks first. */
export function Confirmed(props: ActionProps & { question: string; yes: string; no: string }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const questionId = useId();
  const close = (): void => dialog.current?.close();
  return (
    <>
      <button type="button" onClick={(event) => isRepeatedClick(event) || dialog.current?.showModal()}>
        {props.children}
      </button>
      <dialog ref={dialog} aria-labelledby={questionId}>
        <p id={questionId}>{props.question}</p>
        <div class="row">
          <button type="button" onClick={(event) => isRepeatedClick(event) || close()}>
            {props.no}
          </button>
          <Action kind="danger" act={() => props.act().then(close)}>
            {props.yes}
          </Action>
        </div>
      </dialog>
    </>
  );
}
