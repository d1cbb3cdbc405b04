/** Headings, errors and states. */
import type { UseQueryResult } from '@tanstack/preact-query';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';

/** A page's heading. A page opens at its top, with the keyboard's focus there. */
export function Heading({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    scrollTo(0, 0);
    heading.current?.focus({ preventScroll: true });
  }, []);
  useEffect(() => {
    document.title = `${title} · nfft-service`;
  }, [title]);
  return (
    <div class="heading">
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      {children}
    </div>
  );
}

/** For when the control that has the focus is about to go. */
export function focusHeading(): void {
  document.querySelector('h1')?.focus({ preventScroll: true });
}

export function Alert({ children }: { children: ComponentChildren }): VNode {
  return (
    <div class="alert" role="alert">
      {children}
    </div>
  );
}

/** The failure of something that the user just did, which scrolls into view. */
export function Failure({ error }: { error: Error | null | undefined }): VNode | null {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    box.current?.scrollIntoView({ block: 'nearest' });
  }, [error]);
  return error ? (
    <div ref={box} class="alert" role="alert">
      {error.message}
    </div>
  ) : null;
}

/** What stands in for an answer that has not come. */
export function Pending({ query: { error } }: { query: UseQueryResult }): VNode {
  return error ? <Alert>{error.message}</Alert> : <p class="quiet">Loading…</p>;
}

export function Status({ status }: { status: string }): VNode {
  return <span class={`status ${status}`}>{status}</span>;
}

/** The API's descriptions mark names with backticks. */
export function Prose({ text }: { text: string }): VNode {
  return <>{text.split('`').map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece))}</>;
}
