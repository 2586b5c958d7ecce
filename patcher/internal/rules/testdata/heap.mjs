// The guard holds nothing after its request. It reads 3,000 steps of the real
// adapter for one agent, without the conversation, which grows by itself.

import assert from 'node:assert/strict'
import { hasSubscribers } from 'node:diagnostics_channel'
import { after, test } from 'node:test'
import { boot, MODEL, PROVIDERS } from '../../selftest/js/harness.mjs'
import { answer, refuse } from '../../selftest/js/replies.mjs'
import { ModelServer } from '../../selftest/js/server.mjs'
import { guard } from '../js/guard.ts'
import { start } from '../js/start.ts'
import { cap } from '../js/step.ts'
import { packages } from './given.mjs'

const STEPS = 3000, WARM = 500
const server = new ModelServer(Array(2 * STEPS + WARM).fill([refuse(401), answer]).flat())
await server.listen()
const harness = await boot(packages, { url: server.url, deepseek: {} })
const { ctx } = harness
const agent = { phase: { turn: 1, abort: new AbortController() } }
const { signal } = agent.phase.abort
const listening = await ctx.plugin(own => void start(own, 'retry-five'))
const globals = () => Reflect.ownKeys(globalThis).filter(key => !String(key).includes('undici'))
const before = globals()

async function run(steps) {
  for (let step = 1; step <= steps; step++) {
    agent.phase.step = step
    for (const want of ['error', 'stop']) {
      const request = { provider: PROVIDERS.deepseek, model: MODEL, messages: [], signal }
      const chunks = await Array.fromAsync(guard(ctx, agent, request, () => ctx.llm.stream(request), { lifetime: signal, reorder() {} }))
      assert.equal(chunks.at(-1).reason.kind, want)
      if (want === 'error') await cap({ agent, turn: 1, step }, async ({ upstream }) => assert.equal(upstream, 1))
    }
  }
  server.requests.fill('')
  for (let i = 0; i < 3; i++) await globalThis.gc({ type: 'major', execution: 'async' })
  return process.memoryUsage().heapUsed
}

test('the heap does not grow', async t => {
  // Holding one listener for each request is several times this.
  const LIMIT = 1_500_000
  const sizes = [await run(WARM), await run(STEPS)]
  // The compiler and idle sockets move the heap by a megabyte now and then. A leak shows again.
  if (sizes[1] - sizes[0] >= LIMIT) sizes.push(await run(STEPS))
  const grown = sizes.at(-1) - sizes.at(-2)
  t.diagnostic(`it grew by ${grown} bytes in ${STEPS} steps`)
  assert.ok(grown < LIMIT, String(sizes))
  assert.deepEqual(globals(), before)
})

test('nothing listens once the plugin is gone', async () => {
  const listeners = () => [hasSubscribers('undici:request:create'), ctx.events._hooks['llm/stream'].length]
  assert.deepEqual(listeners(), [true, 2])
  await listening.dispose()
  assert.deepEqual(listeners(), [false, 0])
})

after(() => harness.quit().then(() => server.close()))
