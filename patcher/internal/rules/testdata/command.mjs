// The chat's /retries.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { test } from 'node:test'
import spellings from '../../patience/testdata/minutes.json' with { type: 'json' }
import { answer, overflow, reasoning, refuse, reply, text } from '../../selftest/js/replies.mjs'
import { copies, six, start, without } from './conversation.mjs'
import { packages, plugin } from './given.mjs'

const commands = true

test('/retries says yes and counts, and after a lost task first says why', async t => {
  const thoughts = Array(3).fill(reply('stop', reasoning('thought')))
  const script = [...six, ...Array(6).fill(refuse(503)), ...thoughts, answer, overflow]
  const { ctx, turn, type } = await start(t, script, { commands })
  await ctx.plugin(plugin)
  assert.match(await type('/retries'), /^success: Retries are on.*\nWaits: 0\.5, 1, 2, 4, 8 s.*\n.*conversation: 0\.$/)
  for (const want of [
    /^success: Retries are on.*\n.*\n.*conversation: 5\.$/,
    /^success: The provider or the network was down.*\nRetries are on.*\n.*\n.*conversation: 10\.$/,
    /^success: The model gave no answer.*\nRetries are on/,
    /^success: Retries are on/,
    /^success: Too long for the model/,
  ]) {
    await turn()
    assert.match(await type('/retries'), want)
  }
})

test('/retries answers in Chinese once the user has written any, and nobody else counts', async t => {
  const { ctx, agent, turn, type } = await start(t, [reply('stop', text('好')), refuse(402)], { commands })
  await ctx.plugin(plugin)
  const { createUserMessage } = await packages.load('dsh-llm')
  const source = { kind: 'plugin', plugin: 'reminder' }
  agent.followup(createUserMessage({ content: [{ type: 'text', text: '提醒' }], source }))
  await agent.whenIdle()
  const lines = ['/retries', '/retries 10', '/retries 0', '/retries x']
  for (const line of lines) assert.doesNotMatch(await type(line), /\p{Script=Han}/u)

  await turn('fix 这个 bug')
  await turn('continue')
  assert.match(await type('/retries'), /^success: 余额或额度已用完：充值后输入“继续”。\n重试已生效/)
  for (const line of lines) assert.doesNotMatch((await type(line)).replace(/^\w+|\/retries/g, ''), /[a-z]/i)
})

test('/retries says no without llm-retry, and says that first', async t => {
  const { ctx, turn, type } = await start(t, six, { commands, retry: false })
  await ctx.plugin(plugin)
  await turn()
  assert.match(await type('/retries'), /^error: Retries are off: llm-retry.*\nThe key is .*\n.*restart DSH/)
  assert.match(await type('/retries 10'), /^error: Saved, but retries are off/)
  await turn('继续')
  assert.match(await type('/retries'), /^error: 重试未生效/)
})

test('/retries names the layers that are missing', async t => {
  const { ctx, turn, type } = await start(t, six, { commands })
  await ctx.plugin(without('llm/stream', plugin))
  assert.equal(await turn(), '6 5 completed')
  assert.match(await type('/retries'), /Not covered on this DSH: checks of replies, .*summaries, hung streams\./)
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
  assert.match(await type('/retries 10'), /^success: Patience is now 10 minutes/)
  assert.deepEqual(JSON.parse(readFileSync(file)), { patienceMinutes: 10 })
  await turn()
  assert.ok([5000, 60_000, 180_000, 360_000].every((ms, i) => waits()[i + 1] >= ms && waits()[i + 1] <= 1.1 * ms), String(waits()))
  assert.match(await type('/retries'), /Waits: 0\.5, 5, 60, 180, 360 s/)

  assert.match(await type('/retries 0'), /^success: The default waits/)
  assert.ok(!existsSync(file))
})

test('/retries takes the minutes that the patience command takes', async t => {
  const { ctx, type, file } = await start(t, [answer], { commands })
  await ctx.plugin(plugin)
  const saved = () => existsSync(file) ? JSON.parse(readFileSync(file)).patienceMinutes : 0
  for (const { typed, minutes } of spellings) {
    await type('/retries 7')
    assert.match(await type(`/retries ${typed}`), minutes === null ? /^error: .*0 to 120/ : /^success/, typed)
    assert.equal(saved(), minutes ?? 7, typed)
  }
})

test('/retries leaves the setting as it was if it cannot save', async t => {
  const { ctx, type, file } = await start(t, [answer], { commands })
  await ctx.plugin(plugin)
  await type('/retries 10')
  const before = readdirSync(dirname(file))
  // As on a full disk, a file can be made, and nothing can be written to it.
  const limitFiles = size => execFileSync('prlimit', [`--pid=${process.pid}`, `--fsize=${size}:`])
  limitFiles(0)
  assert.match(await type('/retries 20').finally(() => limitFiles('unlimited')), /^error: Not saved/)
  assert.deepEqual([JSON.parse(readFileSync(file)), readdirSync(dirname(file))], [{ patienceMinutes: 10 }, before])

  await type('/retries 0')
  mkdirSync(file)
  assert.match(await type('/retries 5'), /^error: Not saved/)
  assert.deepEqual(readdirSync(dirname(file)), before)
})

test('/retries answers for an older copy, which cannot obey', async t => {
  const { ctx, turn, type } = await start(t, six, { commands })
  await ctx.plugin(copies.package)
  await turn()
  await ctx.plugin(copies.oldHome)
  for (let i = 0; i < 2; i++) {
    assert.match(await type('/retries'), /^success: Retries are on.*\nAn older patch or plugin is at work/)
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
