// One case for each thing that makes a retry more likely to succeed. A release that cannot drive one is not refused for it.

import * as act from './actors.mjs'
import { IDLE_TIMEOUT_MS } from './clock.mjs'
import { answer, complaint, cut, keepAlive, overflow, partial, PROMPT, refuse, slowDown, start } from './replies.mjs'
import { about, atLeast, capped, recovers, refusedForEver } from './rows.mjs'

/**
 * @typedef {import('./replies.mjs').Reply} Reply
 * @typedef {import('./rows.mjs').Row} Row
 */

/** @type {(summaryScript: Reply[], more?: Partial<Row>) => Row} The second turn overflows, and compaction repairs that. */
export const summarised = (summaryScript, more) => recovers([answer, overflow], {
  summaryScript, summaries: summaryScript.length, setUp: act.compaction, drive: act.twoTurns, waits: [0], check: act.compacted, layer: 'summary', ...more,
})

/** @type {(reply: Reply) => Reply} Refuses a request that holds half an emoji, as DeepSeek's server does. */
export const strict = reply => exchange => (/\\ud[89a-f]/i.test(exchange.body) ? refuse(400) : reply)(exchange)

/** @type {Reply} */
export const errorWith200 = ({ response, number }) =>
  void response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ error: { message: complaint(number) } }))

/** @type {(minutes: number) => Partial<Row>} */
export const patience = minutes => ({ home: { 'retry-five.json': `{ "patienceMinutes": ${minutes} }` }, layer: 'patience' })

export const tenMinutes = [about(500), ...[5000, 60_000, 180_000, 360_000].map(atLeast)]

/** Node shows a response's body from this version on. */
const [major = 0, minor = 0] = process.versions.undici?.split('.').map(Number) ?? []
const showsBodies = major > 7 || (major === 7 && minor >= 11)

/** @type {Record<import('./harness.mjs').Adapter, Record<string, Row>>} */
const layers = {
  'pi-ai': {
    'summary-retried': summarised([refuse(502), cut(start, partial), answer], { summaryWaits: [about(500), about(1000)] }),
    'last-wait-as-asked': recovers(['60', '50', '40', '30', '20'].map(seconds => slowDown(() => seconds)), {
      waits: [...Array(4).fill(capped), atLeast(20_000)], layer: 'wire',
    }),
    'error-with-200': refusedForEver(errorWith200, { quotes: showsBodies, layer: 'wire' }),
    'patience': recovers(Array(5).fill(refuse(503)), { ...patience(10), waits: tenMinutes }),
  },
  'deepseek': {
    'only-comments': recovers([keepAlive(start, partial)], {
      // The adapter's own timeout must not be what ends it, so the clock leaves that alone.
      provider: { streamIdleTimeoutMs: 100 * IDLE_TIMEOUT_MS },
      shorten: [200 * IDLE_TIMEOUT_MS],
      check: trial => trial.server.dropped.includes(1) || 'the connection was left open',
      layer: 'hang',
    }),
    'half-an-emoji': {
      script: [strict(answer)], content: [{ type: 'text', text: `${PROMPT}\ud83d` }], requests: 2, ends: 'completed', layer: 'emoji',
    },
  },
}

/** @type {(adapter: import('./harness.mjs').Adapter) => Record<string, Row>} */
export const rows = adapter => layers[adapter]
