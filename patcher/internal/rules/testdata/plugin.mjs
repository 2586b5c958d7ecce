// Where the plugin lacks something that it needs, DSH works as it does without
// the plugin, with one warning. An unhandled rejection ends this script.

import assert from 'node:assert/strict'
import { Harness, MODEL, PROVIDERS } from '../../selftest/js/harness.mjs'
import { finish, reasoning, refuse, start, stream } from '../../selftest/js/replies.mjs'
import { ModelServer } from '../../selftest/js/server.mjs'
import { packages, plugin } from './given.mjs'

let warnings
console.warn = () => warnings++

/** Returns a context on which listeners for one event are never called, or cannot be added. */
const without = (missing, instead = () => () => {}) => ctx => ctx.extend({
  on(name, ...rest) { return name === missing ? instead() : ctx.on(name, ...rest) },
})

/** Runs two turns, which unpatched DSH ends after one request each, and the second as a success. */
async function twoTurns({ retry = true, seenAs = ctx => ctx }) {
  warnings = 0
  const server = new ModelServer([refuse(401), stream(start, reasoning('thought'), finish('stop'))], false)
  await server.listen()
  const harness = await Harness.start(packages, false)
  await harness.ctx.plugin({ name: plugin.name, apply: ctx => plugin.apply(seenAs(ctx)) })
  await harness.mountAdapter('deepseek', server.url)
  if (retry) await harness.mount('dsh-llm-retry')
  await harness.mount('dsh-agent-loop', { agents: [] })
  const agent = await harness.create('conversation', { provider: PROVIDERS.deepseek, model: MODEL })
  for (const text of ['one', 'two']) await harness.say(agent, [{ type: 'text', text }])
  const ends = agent.session.events.filter(({ type }) => type === 'turn/end').map(({ data }) => data.reason.kind)
  await harness.quit()
  return { requests: server.requests.length, ends, warnings }
}

for (const [name, lack] of Object.entries({
  'llm-retry': { retry: false },
  'agent/request': { seenAs: without('agent/request') },
  'llm/stream': { seenAs: without('llm/stream') },
  'a way to listen': { seenAs: without('agent/request-error', () => { throw new Error('no such event') }) },
  'the agents service': { seenAs: ctx => ctx.extend({ get: name => name === 'agents' ? undefined : ctx.get(name) }) },
  'llm-retry on agent/request-error': { seenAs: ctx => ctx.extend({ events: { _hooks: {} }, on: ctx.on }) },
})) assert.deepEqual(await twoTurns(lack), { requests: 2, ends: ['error', 'completed'], warnings: 1 }, `without ${name}`)

// Started in mid-request, as when its row is added while DSH runs, it has nothing to warn of.
{
  warnings = 0
  const harness = await Harness.start(packages, false)
  const server = new ModelServer([async exchange => {
    await harness.ctx.plugin(plugin)
    refuse(401)(exchange)
  }], false)
  await server.listen()
  await harness.mountAdapter('deepseek', server.url)
  await harness.mount('dsh-llm-retry')
  await harness.mount('dsh-agent-loop', { agents: [] })
  await harness.say(await harness.create('late', { provider: PROVIDERS.deepseek, model: MODEL }), [{ type: 'text', text: 'one' }])
  assert.deepEqual([server.requests.length, warnings], [1, 0])
}

// The table cannot sign in to a provider, so this gives the guard the frames that pi-ai gives before it sends.
const harness = await Harness.start(packages, false)
const { LlmAdapter, LlmError } = await packages.load('dsh-llm')
harness.ctx.llm.registerAdapter(['p'], new class PiAiAdapter extends LlmAdapter {
  stream({ model: message }) { throw new LlmError(message, 'TRANSPORT') }
}())
for (const [model, origin] of [['OAuth refresh failed for p: fetch failed', 'upstream'], ['Connection error.', 'local']]) {
  const [agent, request] = [{}, { provider: 'p', model, messages: [] }]
  await Array.fromAsync(plugin.retryFiveGuard(harness.ctx, agent, request, () => harness.ctx.llm.stream(request)))
  assert.equal(plugin.retryFiveCount(agent, { turn: 1, step: 1 }).origin, origin, model)
}
process.exit()
