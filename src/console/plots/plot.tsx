/** A plot that can be zoomed and saved, by mouse, touch or keyboard. */
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Action } from '../parts/actions.js';
import { Alert } from '../parts/notices.js';
import { useLoaded } from '../service/queries.js';
import type { Drawing } from './drawing.js';
import type { Figure, View } from './figure.js';

interface PlotProps {
  title: string;
  /** Of a saved picture. */
  fileStem: string;
  /** Everything that `load` depends on. A change keeps the zoom; a new `key` starts afresh. */
  inputs: unknown[];
  /** Runs again after each zoom, so that it can fill in the detail of what is in view. */
  load: (view: View, signal: AbortSignal) => Promise<Figure> | Figure;
  size?: 'small' | 'square';
  onPoint?: (x: number) => void;
}

const moves: Record<string, Parameters<Drawing['move']>[0]> = {
  '+': { scale: 0.5 },
  '-': { scale: 2 },
  ArrowLeft: { right: -0.25 },
  ArrowRight: { right: 0.25 },
  ArrowUp: { up: 0.25 },
  ArrowDown: { up: -0.25 },
};

export function Plot({ title, fileStem, inputs, load, size, onPoint }: PlotProps): VNode {
  const area = useRef<HTMLDivElement>(null);
  const drawing = useRef<Drawing | undefined>(undefined);
  const pointListener = useRef(onPoint);
  pointListener.current = onPoint;
  const [view, setView] = useState<View>({});
  const { data, error, isFetching, refetch } = useLoaded([title, fileStem, view, ...inputs], async (signal) => {
    const [library, figure] = await Promise.all([import('./drawing.js'), load(view, signal)]);
    return { library, figure, view };
  });

  useEffect(() => {
    if (!data || !area.current) return;
    drawing.current ??= new data.library.Drawing(area.current, {
      onView: setView,
      onPoint: (x) => pointListener.current?.(x),
    });
    drawing.current.show(data.figure, data.view);
  }, [data]);
  useEffect(() => () => drawing.current?.close(), []);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (!moves[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    drawing.current?.move(moves[event.key]);
  };
  return (
    <figure class={size} aria-label={title} aria-busy={isFetching}>
      <figcaption>
        <h3>{title}</h3>
        <div class="tools">
          <button type="button" aria-label={`${title}: zoom in`} onClick={() => drawing.current?.move(moves['+'])}>
            +
          </button>
          <button type="button" aria-label={`${title}: zoom out`} onClick={() => drawing.current?.move(moves['-'])}>
            −
          </button>
          <button type="button" aria-label={`${title}: reset the zoom`} onClick={() => setView({})}>
            Reset
          </button>
          {(['png', 'svg'] as const).map((format) => (
            <Action
              key={format}
              label={`${title}: save as ${format.toUpperCase()}`}
              act={async () => drawing.current?.save(fileStem, format)}
            >
              {format.toUpperCase()}
            </Action>
          ))}
        </div>
      </figcaption>
      {error && (
        <Alert>
          {error.message}{' '}
          <button type="button" onClick={() => void refetch()}>
            Try again
          </button>
        </Alert>
      )}
      <div
        ref={area}
        class={error ? 'plot failed' : 'plot'}
        role="application"
        aria-label={`${title}. Plus and minus zoom, and the arrow keys move.`}
        tabIndex={0}
        onKeyDown={onKeyDown}
      />
      {data?.figure.note && <p class="quiet">{data.figure.note}</p>}
    </figure>
  );
}
