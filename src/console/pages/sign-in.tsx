import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { Alert, Heading } from '../parts/notices.js';
import { forgetKey, hasKey, rememberKey } from '../service/api.js';
import { keyPath, queries } from '../service/queries.js';

/** Loading the page afresh leaves nothing of the key's jobs, arrays or files in it. */
export function signOut(): void {
  forgetKey();
  location.replace(location.pathname);
}

export function SignIn(): VNode {
  const key = useRef<HTMLInputElement>(null);
  const onSubmit = (event: Event): void => {
    event.preventDefault();
    rememberKey(key.current?.value ?? '');
    // Whatever was read with an earlier key is not this one's.
    queries.removeQueries({ type: 'inactive' });
    void queries.refetchQueries({ queryKey: [keyPath] });
  };
  return (
    <form class="sign-in" onSubmit={onSubmit}>
      <Heading title="Sign in" />
      <section>
        <label class="field">
          <span>API key</span>
          <input ref={key} type="password" autocomplete="off" required />
          <small>This service needs one. It is kept until you sign out or close this tab.</small>
        </label>
        {hasKey() && <Alert>This key is not known.</Alert>}
        <button type="submit" class="primary">
          Use key
        </button>
      </section>
    </form>
  );
}
