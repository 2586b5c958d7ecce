// Where the plugin lacks something that it needs, DSH works as it does without
// the plugin, with one warning. Of several copies, one is at work.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Clock, useClock } from '../../selftest/js/clock.mjs'
import { boot, MODEL, PROVIDERS } from '../../selftest/js/harness.mjs'
import { answer, finish, reasoning, refuse, start, stream } from '../../selftest/js/replies.mjs'
import { ModelServer } from '../../selftest/js/server.mjs'
import { load, packages, plugin } from './given.mjs'

const clock = new Clock({ momentMs: 0 })
useClock(() => clock)

let warnings
console.warn = () => warnings++

/** Returns a context on which listeners for one event are never called, or cannot be added. */
const without = (missing, instead = () => () => {}) => ctx => ctx.extend({
  on(name, ...rest) { return name === missing ? instead() : ctx.on(name, ...rest) },
})

/** Starts DSH and a conversation. Returns a function that runs a turn, and gives its requests, its logged retries and its end. */
async function converse(t, script, { retry = true, first = () => {} } = {}) {
  warnings = 0
  const server = new ModelServer(script)
  await server.listen()
  const harness = await boot(packages, { url: server.url, deepseek: {}, retry, clock, beforeRetry: ({ ctx }) => first(ctx) })
  t.after(() => harness.quit().then(() => server.close()))
  const agent = await harness.create('conversation', { provider: PROVIDERS.deepseek, model: MODEL })
  async function turn() {
    const [requests, events] = [server.requests.length, agent.session.events.length]
    await harness.say(agent, [{ type: 'text', text: 'Go.' }])
    const logged = agent.session.events.slice(events)
    return [server.requests.length - requests, logged.filter(({ type }) => type === 'llm/retry').length, logged.at(-1).data.reason.kind].join(' ')
  }
  return { ctx: harness.ctx, turn }
}

for (const [name, { retry, seenAs = ctx => ctx }] of Object.entries({
  'llm-retry': { retry: false },
  'agent/request': { seenAs: without('agent/request') },
  'llm/stream': { seenAs: without('llm/stream') },
  'a way to listen': { seenAs: without('agent/request-error', () => { throw new Error('no such event') }) },
  'the agents service': { seenAs: ctx => ctx.extend({ get: name => name === 'agents' ? undefined : ctx.get(name) }) },
  'llm-retry on agent/request-error': { seenAs: ctx => ctx.extend({ events: { _hooks: {} }, on: ctx.on }) },
})) {
  test(`without ${name}`, async t => {
    const first = ctx => ctx.plugin({ name: plugin.name, apply: own => plugin.apply(seenAs(own)) })
    const { turn } = await converse(t, [refuse(401), stream(start, reasoning('thought'), finish('stop'))], { retry, first })
    assert.deepEqual([await turn(), await turn(), warnings], ['1 0 error', '1 0 completed', 1])
  })
}

test('started in mid-request, it has nothing to warn of', async t => {
  const { ctx, turn } = await converse(t, [exchange => ctx.plugin(plugin).then(() => refuse(401)(exchange))])
  assert.deepEqual([await turn(), warnings], ['1 0 error', 0])
})

const copies = { home: plugin, package: await load('package.mjs'), again: await load('again.mjs'), old: await load('old.mjs') }

for (const names of [['home', 'package'], ['package', 'home'], ['old', 'package'], ['package', 'old'], ['home', 'again'], ['package', 'package']]) {
  for (const removed of [0, 1]) {
    test(`${names.join(' and ')}, then without number ${removed + 1}`, async t => {
      const six = [...Array(5).fill(refuse(401)), answer]
      const { ctx, turn } = await converse(t, [...six, ...six])
      const fibers = []
      for (const name of names) fibers.push(await ctx.plugin(copies[name]))
      assert.equal(await turn(), '6 5 completed')
      await fibers[removed].dispose()
      assert.deepEqual([await turn(), warnings], ['6 5 completed', 0])
    })
  }
}
