// Each part of private.ts on one real release, so that a failure names the part.

import assert from 'node:assert/strict'
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { boot, MODEL, PROVIDERS } from '../../selftest/js/harness.mjs'
import { answer, refuse, toolCall } from '../../selftest/js/replies.mjs'
import { ModelServer } from '../../selftest/js/server.mjs'
import '../../selftest/testdata/rows/protocols.mjs'
import { packages, plugin, tree } from './given.mjs'

const server = new ModelServer([toolCall, refuse(503), answer])
await server.listen()
const harness = await boot(packages, { url: server.url, providers: { [PROVIDERS['pi-ai']]: { api: 'openai-responses' } }, deepseek: {} })
const { ctx } = harness
after(() => harness.quit().then(() => server.close()))

const seen = { at: [], listened: [] }
ctx.on('internal/listener', event => void seen.listened.push(event), { global: true })
ctx.on('agent/request', ({ agent }, next) => {
  const { turn, step } = plugin.retryFivePrivate.at(agent)
  seen.at.push([turn, step])
  return next()
})
ctx.on('agent/request-error', (payload, next) => {
  seen.taken = plugin.retryFivePrivate.change(payload, { retryPolicy: undefined })
  return next()
}, { prepend: true })
ctx.on('session/event', (_session, { type, data }) => { if (type === 'tool/call') seen.callId = data.callId })
const agent = await harness.create('conversation', { provider: PROVIDERS['pi-ai'], model: MODEL })
await harness.say(agent, [{ type: 'text', text: 'one' }])

test('at', () => assert.deepEqual(seen.at, [[1, 1], [1, 2]]))
test('isOwnAdapter', () => assert.deepEqual([...Object.values(PROVIDERS), 'none'].map(name => plugin.retryFivePrivate.isOwnAdapter(ctx, name)), [true, true, false]))
test('fetchShows', () => assert.ok(plugin.retryFivePrivate.fetchShows()))
test('isSentTwice', () => assert.ok(plugin.retryFivePrivate.isSentTwice(seen.callId)))
test('hooks', () => assert.equal(plugin.retryFivePrivate.hooks(ctx, 'agent/request-error', 'llm-retry').length, 1))
test('change', () => assert.deepEqual([seen.taken, server.requests.length], [true, 2]))
test('the event that places.ts needs', () => assert.ok(seen.listened.includes('agent/request-error')))

test('isPatched', () => {
  assert.equal(plugin.retryFivePrivate.isPatched(agent), false)
  assert.match(String(agent.constructor), /agent\/request-error/, 'the class does not hold the code that the patch edits')
})

// No provider can be signed in to here, so this reads the message from pi-ai's code.
test('isRenewal', () => {
  const code = globSync(join(tree, 'node_modules/@earendil-works/pi-ai/dist/auth/*.js')).map(file => readFileSync(file, 'utf8')).join('')
  assert.ok(code.split('`').some(message => plugin.retryFivePrivate.isRenewal({ message })))
})
