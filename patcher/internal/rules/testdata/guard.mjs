// The guard, and what it leans on, without DSH.

import assert from 'node:assert/strict'
import { getEventListeners } from 'node:events'
import { test } from 'node:test'
import { guard } from '../js/guard.ts'
import { unlessHung } from '../js/hang.ts'
import { noteBroken, refuseBroken } from '../js/refusal.ts'
import { cap } from '../js/step.ts'
import { wireOf } from '../js/wire.ts'

const running = { lifetime: new AbortController().signal, reorder() {} }
const follow = chunks => async function* () { yield* chunks }
const agent = () => ({ phase: { turn: 1, step: 1, abort: new AbortController() } })
const guarded = chunks => Array.fromAsync(guard({}, agent(), {}, follow(chunks), running))
const stop = { type: 'finish', reason: { kind: 'stop' } }

test('a reply passes whole if a check throws', async () => {
  const chunks = [{ type: 'usage', usage: null }, stop]
  assert.deepEqual(await guarded(chunks), chunks)
})

test('a count that is no number does not reach dsh-llm', async () => {
  const chunks = await guarded([{ type: 'text-delta', index: 0, text: 'a' }, { type: 'usage', usage: { outputTokens: NaN } }, stop])
  assert.deepEqual(chunks, [{ type: 'text-delta', index: 0, text: 'a' }, stop])
})

test('a delta with no id yet stays out of the log, and its call goes on', async () => {
  const end = { type: 'block-end', index: 0, block: { type: 'tool-call', id: 'late', name: 'probe', arguments: '{}' } }
  assert.deepEqual(await guarded([{ type: 'tool-call-delta', index: 0, id: '', argumentsDelta: '{}' }, end, stop]), [end, stop])
})

test("a block's end overrules its deltas", async () => {
  const chunks = await guarded([{ type: 'text-delta', index: 0, text: 'a' }, { type: 'block-end', index: 0, block: { type: 'text', text: '' } }, stop])
  assert.equal(chunks.at(-1).reason.failure.code, 'EMPTY_RESPONSE')
})

test('a delta with an empty name gets its call\'s', async () => {
  const delta = { type: 'tool-call-delta', index: 0, id: 'id', argumentsDelta: '{}' }
  const first = { ...delta, name: 'probe', argumentsDelta: '' }
  const end = { type: 'block-end', index: 0, block: { type: 'tool-call', id: 'id', name: 'probe', arguments: '{}' } }
  assert.deepEqual(await guarded([first, { ...delta, name: '' }, stop]), [first, { ...delta, name: 'probe' }, end, stop])
})

const thought = [{ type: 'reasoning-delta', index: 0, text: 'a' }, stop]
const failureOf = own => ({ agent: own, turn: 1, step: 1, failure: {} })

test('after a doubt, an attempt may be silent for twice as long as that took, and at least 30 s', async t => {
  t.mock.timers.enable({ apis: ['Date'] })
  for (const [tookMs, quietMs] of [[1000, 30_000], [50_000, 100_000]]) {
    const own = agent()
    const request = { signal: own.phase.abort.signal }
    const limits = []
    const attempt = () => Array.fromAsync(guard({}, own, request, async function* () {
      limits.push(wireOf(request).quietMs)
      t.mock.timers.tick(tookMs)
      yield* thought
    }, running))
    await attempt()
    await cap(failureOf(own), async () => ({ kind: 'retry' }))
    await attempt()
    assert.deepEqual(limits, [undefined, quietMs])
  }
})

test("an attempt leaves no listener on its turn's signal", async () => {
  const { signal } = new AbortController()
  await Array.fromAsync(guard({}, agent(), { signal }, follow(thought), running))
  assert.deepEqual(getEventListeners(signal, 'abort'), [])
})

test('a kept reply stands if asking for a retry throws', async () => {
  const own = agent()
  const attempt = chunks => Array.fromAsync(guard({}, own, {}, follow(chunks), running))
  await attempt(thought)
  assert.deepEqual(await cap(failureOf(own), () => Promise.reject(new Error('broken'))), { kind: 'retry' })
  assert.deepEqual(await attempt([]), thought)
})

test('a broken call is refused unless its arguments are an object', async () => {
  const own = agent()
  const answers = []
  for (const given of ['{"a', [{ a: 1 }], undefined, { a: 1 }]) {
    noteBroken(own, 'id')
    answers.push((await refuseBroken({ agent: own, callId: 'id', arguments: given }, async () => ({ kind: 'allow' }))).kind)
  }
  assert.deepEqual(answers, ['deny', 'deny', 'deny', 'allow'])
})

test('each chunk starts the limit on silence anew', async t => {
  // Node's mock timers cannot be refreshed.
  let now = 0
  const timers = new Set()
  t.mock.method(globalThis, 'clearTimeout', timer => timers.delete(timer))
  t.mock.method(globalThis, 'setTimeout', (fire, ms) => {
    const timer = { fire, due: now + ms, refresh: () => { timer.due = now + ms } }
    timers.add(timer)
    return timer
  })
  async function* minutesApart(gaps) {
    for (const minutes of gaps) {
      now += minutes * 60_000
      for (const timer of timers) if (timer.due <= now) timer.fire()
      yield { type: 'text-delta' }
    }
  }
  const chunks = await Array.fromAsync(unlessHung({}, 300_000, minutesApart([9, 9, 9, 9, 11])))
  assert.deepEqual(chunks.map(({ type, reason }) => reason?.failure.code ?? type), [...Array(4).fill('text-delta'), 'TIMEOUT'])
})

test('a call in words runs on {} only if its tool can take no value', async () => {
  const call = { type: 'block-end', index: 0, block: { type: 'tool-call', id: 'id', name: 'probe', arguments: 'no arguments' } }
  for (const [schema, runs] of [
    [{}, true], [{ properties: {}, required: [] }, true], [{ additionalProperties: false, title: 'None' }, true],
    [{ properties: { a: {} } }, false], [{ additionalProperties: true }, false], [{ properties: {}, anyOf: [{}] }, false],
  ]) {
    const request = { tools: [{ name: 'probe', parameters: { type: 'object', ...schema } }] }
    const [{ block }] = await Array.fromAsync(guard({}, agent(), request, follow([call, stop]), running))
    assert.equal(block.arguments === '{}', runs, JSON.stringify(schema))
  }
})
