// The guard holds nothing after its request. It reads 3,000 steps of the real
// adapter for one agent, without the conversation, which grows by itself.

import assert from 'node:assert/strict'
import { hasSubscribers } from 'node:diagnostics_channel'
import { Harness, MODEL, PROVIDERS } from '../../selftest/js/harness.mjs'
import { answer, refuse } from '../../selftest/js/replies.mjs'
import { ModelServer } from '../../selftest/js/server.mjs'
import { packages, plugin } from './given.mjs'

const STEPS = 3000, WARM = 500
const server = new ModelServer(Array(STEPS + WARM).fill([refuse(401), answer]).flat(), false)
await server.listen()
const harness = await Harness.start(packages, false)
await harness.mountAdapter('deepseek', server.url)
const { ctx } = harness
const agent = {}
const globals = () => Reflect.ownKeys(globalThis).filter(key => !String(key).includes('undici'))
const before = globals()

async function run(steps) {
  for (let step = 0; step < steps; step++) {
    for (const want of ['error', 'stop']) {
      const request = { provider: PROVIDERS.deepseek, model: MODEL, messages: [] }
      const chunks = await Array.fromAsync(plugin.retryFiveGuard(ctx, agent, request, () => ctx.llm.stream(request)))
      assert.equal(chunks.at(-1).reason.kind, want)
      if (want === 'error') assert.equal(plugin.retryFiveCount(agent, { turn: 1, step }).attempt, 1)
    }
  }
  server.requests.fill('')
  for (let i = 0; i < 3; i++) await globalThis.gc({ type: 'major', execution: 'async' })
  return process.memoryUsage().heapUsed
}

const warm = await run(WARM)
const grown = await run(STEPS) - warm
console.log(`the heap grew by ${grown} bytes in ${STEPS} steps`)
// Holding one listener for each request is several times this.
assert.ok(grown < 1_500_000)
assert.equal(hasSubscribers('undici:request:create'), false)
assert.deepEqual(ctx.events._hooks['llm/stream'], [])
assert.deepEqual(globals(), before)
process.exit()
