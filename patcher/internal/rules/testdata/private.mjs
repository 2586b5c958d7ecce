// Each part of private.ts on one real release, so that a failure names the part.

import assert from 'node:assert/strict'
import { subscribe } from 'node:diagnostics_channel'
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { boot, MODEL, PROVIDERS } from '../../selftest/js/harness.mjs'
import { answer, callWith, keepAlive, refuse, reply, start } from '../../selftest/js/replies.mjs'
import { http2Dispatcher, ModelServer } from '../../selftest/js/server.mjs'
import '../../selftest/testdata/rows/protocols.mjs'
import { peek as parts } from '../js/private.ts'
import { packages, tree } from './given.mjs'

const server = new ModelServer([reply('tool_calls', callWith({ args: '{"a":"cu' })), refuse(503), answer, keepAlive(start)])
await server.listen()
const providers = { [PROVIDERS['pi-ai']]: { api: 'openai-responses' } }
const harness = await boot(packages, { url: server.url, providers, deepseek: { streamIdleTimeoutMs: 123_456 } })
const { ctx } = harness
after(() => harness.quit().then(() => server.close()))

const seen = { at: [], listened: [] }
parts.onListener(ctx, (...listener) => seen.listened.push(listener.join(' ')))
await ctx.plugin({
  name: 'watcher',
  apply: own => void own.on('llm/stream', (request, next) => {
    const { turn, step, signal } = parts.at(agent)
    seen.at.push([turn, step, signal === request.signal && Object.isFrozen(request)])
    return next()
  }),
})
ctx.on('session/event', (_session, { type, data }) => { if (type === 'tool/call') seen.call = data })
const agent = await harness.create('conversation', { provider: PROVIDERS['pi-ai'], model: MODEL })
await harness.say(agent, [{ type: 'text', text: 'one' }])

test('at', () => assert.deepEqual(seen.at, [[1, 1, true], [1, 2, true], [1, 2, true]]))
test('isOwnAdapter', () => assert.deepEqual(Object.values(PROVIDERS).map(name => parts.isOwnAdapter(ctx, name)), [true, true]))
test('idleTimeoutMs', () => assert.deepEqual(['pi-ai', 'deepseek'].map(name => parts.idleTimeoutMs(ctx, PROVIDERS[name])), [undefined, 123_456]))
test('sendsLog', () => {
  const adapter = readFileSync(join(tree, 'node_modules/@deepseek-ai/dsh-llm-deepseek/lib/index.js'), 'utf8')
  assert.deepEqual(['pi-ai', 'deepseek'].map(name => parts.sendsLog(ctx, PROVIDERS[name])), [false, adapter.includes('prepareExtensions')])
})
test('fetchShows', () => assert.ok(parts.fetchShows()))
test('isSentTwice', () => assert.ok(parts.isSentTwice(seen.call.callId)))
test('closesNoCalls', () => assert.equal(seen.call.arguments, parts.closesNoCalls(agent) ? '{}' : '{"a":"cu"}'))
test('hooks', () => assert.equal(parts.hooks(ctx, 'agent/request-error', 'llm-retry').length, 1))
test('runs', () => assert.deepEqual(['llm-retry', 'none'].map(name => parts.runs(ctx, name)), [true, false]))
test('onListener', () => assert.ok(seen.listened.includes('llm/stream watcher')))
test('events', () => assert.equal(parts.events(agent).filter(({ type, time }) => type === 'llm/retry' && time > 0).length, 1))

test('messages', () => assert.deepEqual(parts.messages(agent).map(({ type }) => type).filter(type => type !== 'system/message'),
  ['user/message', 'assistant/message', 'tool/result', 'assistant/message']))

// The desktop apps and the web page give each preset a compaction of its own.
test('compaction', async () => {
  const [own, service] = [ctx.isolate('compaction'), { name: 'own' }]
  own.provide('compaction', service)
  const stop = ctx.on('llm/stream', function () { seen.compaction = parts.compaction(this) }, { global: true, prepend: true })
  await own.plugin({ inject: ['llm'], apply: ({ llm }) => void llm.stream({}) })
  stop()
  assert.deepEqual([ctx.get('compaction'), seen.compaction?.name], [undefined, 'own'])
})

test('isPatched', () => {
  assert.equal(parts.isPatched(agent), false)
  assert.match(String(agent.constructor), /agent\/request-error/, 'the class does not hold the code that the patch edits')
})

test('close', async () => {
  subscribe('undici:request:create', ({ request }) => { seen.request = request })
  const response = await fetch(`${server.url}/responses`, { method: 'POST', body: '{}' })
  parts.close(seen.request)
  await assert.rejects(response.text())
})

test('retire', async t => {
  const shared = new ModelServer([answer], { http2: true })
  await shared.listen()
  t.after(() => shared.close())
  const dispatcher = http2Dispatcher()
  const sockets = []
  subscribe('undici:client:sendHeaders', ({ socket }) => sockets.push(socket))
  for (let i = 0; i < 3; i++) {
    if (i === 2) parts.retire(sockets[1])
    await (await fetch(`${shared.url}/responses`, { method: 'POST', body: '{}', dispatcher })).text()
    await sleep(20)
  }
  assert.deepEqual(sockets.map(socket => socket === sockets[0]), [true, true, false])
})

// No provider can be signed in to here, so this reads the message from pi-ai's code.
test('isRenewal', () => {
  const code = globSync(join(tree, 'node_modules/@earendil-works/pi-ai/dist/auth/*.js')).map(file => readFileSync(file, 'utf8')).join('')
  assert.ok(code.split('`').some(message => parts.isRenewal({ message })))
})
