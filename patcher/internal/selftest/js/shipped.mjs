// The cases that a user's apply runs. The others are their near twins, which
// show a fault in our own code and none in a release.

const requirement = [
  'succeeds-on-1', 'succeeds-on-3', 'succeeds-on-6', 'http-400', 'http-401', 'http-403', 'http-429', 'http-502', 'http-503',
  'sticky-in-stream', 'routing-in-body', 'unknown-code-in-body', 'sse-cut', 'http2-cut', 'early-close', 'timeout-before-token', 'sdk-throws',
  'policy-off', 'policy-unlimited', 'retry-after-huge', 'cancel-in-request', 'cancel-in-wait', 'tool-fails', 'clean-logs',
]

/** Too many requests, one after a stop, a tool that must not run, a log that does not open, and a task that DSH alone would finish. */
const harm = [
  'plugin-retries-before', 'sdk-retries-too', 'quit-in-wait', 'failed-stream-discarded', 'cut-call', 'nameless-call-not-saved',
  'blank-after-tool', 'doubt-then-failure', 'policy-long-waits-any-code',
]

/** One for each place where a release meets our code: the loop, llm-retry and its neighbours, and the adapter. */
const seams = [
  'empty-tool-calls', 'middleware-throws-when-read', 'budget-per-step', 'doubt-reopens', 'full-disk',
  'real-wait', 'provider-changes', 'overflow-compacted', 'image-offload',
  'missing-key', 'no-key-configured', 'messages-tool-runs-once',
]

/** @type {Record<import('./harness.mjs').Adapter, string[]>} */
export const SHIPPED = {
  'pi-ai': [...requirement, ...harm, ...seams],
  'deepseek': ['succeeds-on-3', 'http-401', 'early-close', 'cancel-in-request', 'tool-runs-once', 'unreadable-key-store'],
}
