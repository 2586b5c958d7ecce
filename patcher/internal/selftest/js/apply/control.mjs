// The control run, which asks of the unpatched packages only whether the test can drive a case.

import { refuse } from '../replies.mjs'
import { recovers } from '../rows.mjs'
import { runCase } from '../trial.mjs'

/** @typedef {import('../trial.mjs').Result} Result */

/**
 * Every known release passes this unpatched, waits included. Where it fails, the test
 * cannot drive the adapter or cannot read the retry plugin's events.
 */
const rehearsal = recovers([refuse(503)], {
  provider: { retryPolicy: { mode: 'normal', backoff: { initialDelayMs: 500, jitterRatio: 0 } } },
})

/** @type {Map<string, Promise<Result>>} By adapter. */
const rehearsed = new Map()

/** @type {import('../actors.mjs').Actor} Stands in for the heart of the patch, without its waits. */
function standIn({ ctx, scenario }) {
  if (scenario.unpatched === 'same') return
  /** @type {Map<string, number>} */
  const failures = new Map()
  ctx.on('agent/request-error', async (/** @type {any} */ { agent, turn, step, failure }, /** @type {() => unknown} */ next) => {
    const key = `${agent.session.id} ${turn} ${step}`
    const count = (failures.get(key) ?? 0) + 1
    failures.set(key, count)
    if (count > 5 || scenario.requests === 0) return undefined
    if (failure.code === 'CONTEXT_WINDOW_EXCEEDED') await next()
    return { kind: 'retry' }
  }, { prepend: true })
}

/** @type {(scenario: import('../table.mjs').Case, packages: import('../packages.mjs').Packages) => Promise<Result>} */
export async function runControl(scenario, packages) {
  const { adapter } = scenario
  const basics = rehearsed.get(adapter) ?? runCase({ ...rehearsal, id: `${adapter}/rehearsal`, adapter }, packages)
  rehearsed.set(adapter, basics)
  return (await basics).passed ? runCase(scenario, packages, standIn) : basics
}
