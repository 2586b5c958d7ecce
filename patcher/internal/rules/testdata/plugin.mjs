// What only the plugin has: its switch, and several copies of it.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { answer, reasoning, refuse, reply } from '../../selftest/js/replies.mjs'
import { start as startCopy } from '../js/start.ts'
import { clock, copies, six, start, warnings, without } from './conversation.mjs'
import { plugin } from './given.mjs'

test('without llm-retry it does nothing, and warns once', async t => {
  const { ctx, turn } = await start(t, [refuse(401), reply('stop', reasoning('thought'))], { retry: false })
  await ctx.plugin(plugin)
  assert.deepEqual([await turn(), await turn(), warnings], ['1 0 error', '1 0 completed', 1])
})

test("under the patch, a plugin in llm-retry's place hears each failure once, as the provider has it, and no doubt", async t => {
  const { ctx, turn } = await start(t, [reply('stop', reasoning('thought')), refuse(401), refuse(503)], { retry: false })
  const heard = []
  ctx.on('agent/request-error', async ({ failure, retryPolicy }, next) => {
    heard.push([failure.code, retryPolicy.maxRetries, retryPolicy.retryableCodes.includes('AUTH')].join(' '))
    return next()
  })
  await ctx.plugin(own => void startCopy(own, 'patch'))
  assert.deepEqual([await turn(), await turn(), await turn()], ['1 0 completed', '1 0 error', '1 0 error'])
  assert.deepEqual(heard, ['AUTH 5 false', 'SERVER 5 false'])
})

test('started in mid-request, it retries that request', async t => {
  const { ctx, turn } = await start(t, [exchange => ctx.plugin(plugin).then(() => refuse(401)(exchange)), answer])
  assert.deepEqual([await turn(), warnings], ['2 1 completed', 0])
})

for (const [what, before, want] of [['a doubtful reply', [], '1 0 completed'], ['a second one', [reply('stop', reasoning('first'))], '2 1 completed']]) {
  test(`switched off while ${what} streams, it passes the real finish on`, async t => {
    const { ctx, turn } = await start(t, [...before, exchange => fiber.dispose().then(() => reply('stop', reasoning('thought'))(exchange))])
    const fiber = await ctx.plugin(plugin)
    assert.equal(await turn(), want)
  })
}

const pairs = [['home', 'package'], ['oldest', 'package'], ['oldHome', 'package'], ['home', 'oldPackage'], ['home', 'again']]
for (const names of [...pairs, ...pairs.map(pair => pair.toReversed()), ['package', 'package']]) {
  for (const removed of [0, 1]) {
    test(`${names.join(' and ')}, then without number ${removed + 1}`, async t => {
      const { ctx, turn } = await start(t, [refuse(401)])
      const fibers = []
      for (const name of names) fibers.push(await ctx.plugin(copies[name]))
      assert.equal(await turn(), '6 5 error')
      await fibers[removed].dispose()
      assert.deepEqual([await turn(), warnings], ['6 5 error', 0])
    })
  }
}

test('it listens to agent/request only beside an older copy, and takes over if that never fires', async t => {
  const { ctx, turn } = await start(t, six)
  await ctx.plugin(without('agent/request', copies.package))
  assert.equal(ctx.events._hooks['agent/request']?.length ?? 0, 0)
  await ctx.plugin(without('agent/request', copies.oldHome))
  assert.equal(await turn(), '6 5 completed')
})

test('it gets along with a plugin that also keeps itself first', async t => {
  const { ctx, turn } = await start(t, six)
  let [moves, unmount] = [0, () => {}]
  await ctx.plugin(own => void own.on('internal/listener', function (event) {
    if (event !== 'llm/stream' || this.fiber.name !== plugin.name || ++moves > 100) return
    queueMicrotask(() => {
      unmount()
      unmount = own.on('llm/stream', (_, next) => next(), { prepend: true, global: true })
    })
  }, { global: true }))
  await ctx.plugin(plugin)
  await clock.settle()
  assert.ok(moves < 100, 'the two take turns without end')
  assert.equal(await turn(), '6 5 completed')
})

const DAY_MS = 86_400_000

// Each change gets the function that lets the wait run out.
for (const [what, change] of Object.entries({
  'switched off': (_ctx, fiber) => fiber.dispose(),
  'replaced': (ctx, fiber) => fiber.dispose().then(() => ctx.plugin(copies.again)),
  'outranked': (ctx, _fiber, wake) => ctx.plugin(copies.home).then(wake),
})) {
  test(`${what} during a summary's wait, it gives the last failure`, { timeout: 60_000 }, async t => {
    const retryPolicy = { mode: 'normal', backoff: { initialDelayMs: DAY_MS, maxDelayMs: DAY_MS, jitterRatio: 0 } }
    const { ctx, agent, server } = await start(t, [refuse(503), answer], { deepseek: { retryPolicy } })
    const fiber = await ctx.plugin(copies.package)
    const { setTimeout: set } = globalThis
    let changed
    t.mock.method(globalThis, 'setTimeout', (wake, ms) => ms === DAY_MS ? set(() => { changed = change(ctx, fiber, wake) }) : set(wake, ms))
    const { signal } = new AbortController()
    const chunks = await Array.fromAsync(ctx.llm.stream({ ...agent.options, sessionId: agent.session.id, purpose: 'compaction', messages: [], signal }))
    await changed
    assert.deepEqual([server.requests.length, chunks.at(-1).reason.failure?.status], [1, 503])
  })
}
