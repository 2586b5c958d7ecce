// The chat's /retries.

import assert from 'node:assert/strict'
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { test } from 'node:test'
import { answer, overflow, refuse } from '../../selftest/js/replies.mjs'
import { copies, six, start, without } from './conversation.mjs'
import { plugin } from './given.mjs'

const commands = true

test('/retries says yes, counts, and tells how to go on', async t => {
  const { ctx, turn, type } = await start(t, [...six, ...Array(6).fill(refuse(503)), overflow], { commands })
  await ctx.plugin(plugin)
  assert.match(await type('/retries'), /^success: 重试已生效.*Retries are on.*\n.*Waits: 0\.5, 1, 2, 4, 8 s.*\n.*conversation: 0\.$/)
  await turn()
  assert.match(await type('/retries'), /^.*\n.*\n.*conversation: 5\.$/)
  await turn()
  assert.match(await type('/retries'), /conversation: 10\.\n.*继续.*"continue"/)
  await turn()
  assert.doesNotMatch(await type('/retries'), /continue/)
})

test('/retries says no without llm-retry', async t => {
  const { ctx, type } = await start(t, six, { commands, retry: false })
  await ctx.plugin(plugin)
  assert.match(await type('/retries'), /^error: 重试未生效.*Retries are off: llm-retry.*\n.*\n.*restart DSH/)
  assert.match(await type('/retries 10'), /^error: .*Saved, but retries are off/)
})

test('/retries names the layers that are missing', async t => {
  const { ctx, turn, type } = await start(t, six, { commands })
  await ctx.plugin(without('llm/stream', plugin))
  assert.equal(await turn(), '6 5 completed')
  assert.match(await type('/retries'), /^success: .*Retries are on[^]*Not covered on this DSH: checks of replies, .*summaries, hung streams\./)
})

test('/retries finds nothing missing after a turn for which the plugin was off', async t => {
  const { ctx, turn, type } = await start(t, [answer], { commands })
  await (await ctx.plugin(copies.again)).dispose()
  await turn()
  await ctx.plugin(copies.again)
  assert.doesNotMatch(await type('/retries'), /Not covered/)
})

test('/retries sets a patience that the next failure obeys, and removes it', async t => {
  const { ctx, turn, type, waits, file } = await start(t, [refuse(503)], { commands })
  await ctx.plugin(plugin)
  for (const typed of ['10', ' 10m ', '10 分钟', '１０分钟']) {
    assert.match(await type('/retries 0'), /^success: .*default waits/)
    assert.ok(!existsSync(file))
    assert.match(await type(`/retries ${typed}`), /^success: .*now 10 min/)
  }
  for (const typed of ['121', '-1', '1.5', '10s', 'off']) assert.match(await type(`/retries ${typed}`), /^error: .*0 to 120/)
  assert.deepEqual(JSON.parse(readFileSync(file)), { patienceMinutes: 10 })
  await turn()
  assert.deepEqual(waits().slice(1), [5000, 60_000, 180_000, 360_000])
  assert.match(await type('/retries'), /Waits: 0\.5, 5, 60, 180, 360 s/)

  await type('/retries 0')
  mkdirSync(file)
  assert.match(await type('/retries 5'), /^error: .*Not saved/)
})

test('/retries answers for an older copy, which cannot obey', async t => {
  const { ctx, turn, type } = await start(t, six, { commands })
  await ctx.plugin(copies.package)
  await turn()
  await ctx.plugin(copies.oldHome)
  for (let i = 0; i < 2; i++) {
    assert.match(await type('/retries'), /^success: .*Retries are on.*\n.*An older copy is at work/)
    assert.match(await type('/retries 10'), /^error: .*too old to obey/)
    await turn()
  }
})

test('two copies have one command, which outlives either', async t => {
  for (const removed of [0, 1]) {
    const { ctx, agent, turn, type } = await start(t, six, { commands })
    const fibers = [await ctx.plugin(copies.package), await ctx.plugin(copies.home)]
    await turn()
    assert.deepEqual(ctx.commands.list(agent).map(({ name }) => name), ['retries'])
    assert.doesNotMatch(await type('/retries'), /older|Not covered/)
    await fibers[removed].dispose()
    assert.doesNotMatch(await type('/retries'), /older|Not covered/)
    await fibers[1 - removed].dispose()
    assert.deepEqual(ctx.commands.list(agent), [])
  }
})
