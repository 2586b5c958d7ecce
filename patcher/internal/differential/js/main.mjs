// Reads a job as JSON from its standard input, plays its scripts, and prints one line of JSON for each.

import { json } from 'node:stream/consumers'
import { isDeepStrictEqual } from 'node:util'
import { isolate } from '../../selftest/js/isolate.mjs'
import { player } from './dsh.mjs'
import { exceptionFor } from './exceptions.mjs'
import { fateOf } from './fate.mjs'
import { mended } from './mended.mjs'
import { breaches, dueOf } from './rule.mjs'
import { callWith, RELENTS, scriptOf, SPARE_ROUTE } from './script.mjs'
import { waitsOf } from './waits.mjs'

/** How many scripts are played at once, so that the processor does not wait for the disk. */
const AT_ONCE = 12

// Nothing reads a stack here, and cordis takes one at each use of a service.
Error.stackTraceLimit = 0
const job = await json(process.stdin)
isolate(job.temp)
const play = await player(job)

/** Gives unpatched DSH one reply in each step, as mended.mjs passes it on. */
const playAlone = (route, replies) =>
  play('unpatched', { route, policy: 'off', mending: true, steps: replies.map(reply => ({ replies: [reply] })) })

/** Returns the function that says what unpatched DSH makes of the reply to a request, after a history of replies. */
function fates(route, alone) {
  const adapter = {
    repeatsCalls: route === 'openai-responses',
    makes: async text => (await playAlone(route, [callWith(text)])).steps[0].message?.content[0].arguments,
  }
  const known = new Map()
  const last = alone.steps.map(({ requests }) => requests.at(-1)?.reply)
  const intact = !alone.spoiled && alone.steps.every(({ chunks }, i) => isDeepStrictEqual(mended(chunks, i + 1), chunks))
  async function find(replies, spare) {
    const reply = replies.at(-1)
    if (reply.status) return { failure: `HTTP ${reply.status}` }
    if (spare) return fateOf(reply, await playAlone(SPARE_ROUTE, [reply]), 0)
    // The whole turn may have shown it already.
    const shown = intact && alone.steps[replies.length - 1]?.message && replies.every((one, i) => one === last[i])
    return fateOf(reply, shown ? alone : await playAlone(route, replies), replies.length - 1, adapter)
  }
  return (history, { reply, spare }) => {
    const key = JSON.stringify([history, reply, spare])
    if (!known.has(key)) known.set(key, find([...history, reply], spare))
    return known.get(key)
  }
}

function described({ requests }, seen) {
  return requests.map(({ reply, spare, sent }, i) => {
    const frames = job.verbose && reply !== requests[i - 1]?.reply ? `\n${sent.replace(/^event:.*\n/gm, '').replaceAll('\n\n', '\n')}` : ''
    return `${i + 1}: ${spare ? 'spare, ' : ''}${reply.kind}: ${seen[i].failure ?? seen[i].doubt ?? 'beyond doubt'}${frames}`
  })
}

const finishes = ({ end }) => ['completed', 'max-tokens'].includes(end?.kind)

/**
 * Checks a turn step by step, each against unpatched DSH from the same history. Returns the first step's worth of
 * problems as `problem`, or else its `waits`, and the name of the `exception` by which it did less than DSH alone, if it did.
 */
async function judge(script, turn, alone, fateAfter) {
  const { steps, end, spoiled } = turn
  if (steps.length === 0) return { problem: `the turn had no step: ${JSON.stringify(end)}` }
  const lost = finishes(alone) && !finishes(turn)
  const lastShared = Math.min(steps.length, alone.steps.length) - 1
  const ids = steps.flatMap(({ message }) => message?.content.flatMap(({ id }) => id ?? []) ?? [])
  const history = []
  const waits = []
  let exception
  for (const [number, step] of steps.entries()) {
    const { requests } = step
    const seen = []
    for (const request of requests) seen.push(await fateAfter(history, request))
    const { stands } = dueOf(seen)
    const after = number === steps.length - 1 ? { ends: end?.kind, error: end?.error } : { next: steps[number + 1].requests[0] }
    const problems = breaches({ ...step, ...after, number, ids }, seen, script, alone.steps[number])

    if (problems.length === 0 && finishes(alone) && number <= lastShared) {
      const theirs = alone.steps[number].requests
      const fate = seen[requests.findIndex(({ reply }) => reply === theirs.at(-1).reply)]
      const parted = lost && number === lastShared
      const name = exceptionFor({ alone: theirs, ours: requests, fate, stands: seen[stands], parted })
      if (parted && !name) problems.push('DSH alone finishes the script, and no exception covers its loss')
      exception = name ?? exception
    }
    if (problems.length > 0) {
      const lines = [`step ${number + 1}: ${problems.join('; ')}`, ...described(step, seen), `the turn: ${JSON.stringify(end)}`]
      return { problem: lines.join('\n') }
    }
    waits.push(...waitsOf(step, seen, script))
    history.push(requests[stands]?.reply)
  }
  return spoiled ? { problem: `the log does not open again: ${spoiled}` } : { exception, waits }
}

/** What sets a script apart, in the words of the counts. */
const settingOf = ({ route, policy, failover, patience, half, relay }) => [
  `route: ${route}`,
  `policy: ${policy}`,
  failover && `failover: ${failover.style}`,
  patience && 'patience',
  half && 'half an emoji',
  relay.half && 'relay: refuses half an emoji',
  relay.unnamed && 'relay: needs the name',
].filter(Boolean)

async function run({ seed, subject }) {
  const script = scriptOf(seed)
  const alone = await play('unpatched', script)
  const turn = await play(subject, script)
  const { problem, ...verdict } = await judge(script, turn, alone, fates(script.route, alone))
  const setting = settingOf(script)
  const met = turn.steps.flatMap(({ requests, compacted }, number) => [
    ...script.steps[number] ? [`step: ${script.steps[number].shape}`] : [],
    ...compacted ? ['compacted'] : [],
    ...requests.map(({ reply }) => `reply: ${reply.kind}`),
  ])
  return {
    seed,
    kinds: [...new Set([...setting, ...met])],
    alone: finishes(alone),
    relented: alone.steps.some(({ requests }) => requests.length >= RELENTS),
    finished: finishes(turn),
    problem: problem && `${subject}, ${setting.join(', ')}: ${problem}`,
    ...verdict,
  }
}

// If a turn hangs, the caller names the seeds that did not end.
const watchdog = setTimeout(() => process.exit(1), 5 * 60_000)
const plays = job.plays.values()
await Promise.all(Array.from({ length: AT_ONCE }, async () => {
  for (const one of plays) {
    process.stdout.write(`${JSON.stringify(await run(one))}\n`)
    watchdog.refresh()
  }
}))
process.stdout.write('', () => process.exit())
