import { QueryClientProvider } from '@tanstack/preact-query';
import { render } from 'preact';
import { App } from './app.js';
import { queries } from './service/queries.js';

render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
  document.body,
);
