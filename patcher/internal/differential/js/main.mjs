// Reads a job as JSON from its standard input, plays its scripts, and prints one line of JSON for each.

import { json } from 'node:stream/consumers'
import { isolate } from '../../selftest/js/isolate.mjs'
import { player } from './dsh.mjs'
import { exceptionFor } from './exceptions.mjs'
import { fateOf } from './fate.mjs'
import { isNameless } from './mended.mjs'
import { breaches, dueOf } from './rule.mjs'
import { callWith, scriptOf, SPARE_ROUTE } from './script.mjs'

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
  const intact = !alone.spoiled && !alone.steps.some(({ message }) => message?.content.some(isNameless))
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
 * problems as `problem`, or else the name of the `exception` by which it did less than DSH alone, if it did.
 */
async function judge(script, turn, alone, fateAfter) {
  const { steps, end, spoiled } = turn
  if (steps.length === 0) return { problem: `the turn had no step: ${JSON.stringify(end)}` }
  const lost = finishes(alone) && !finishes(turn)
  const lastShared = Math.min(steps.length, alone.steps.length) - 1
  const history = []
  let exception
  for (const [number, step] of steps.entries()) {
    const { requests } = step
    const seen = []
    for (const request of requests) seen.push(await fateAfter(history, request))
    const { stands } = dueOf(seen)
    const after = number === steps.length - 1 ? { ends: end?.kind } : { next: steps[number + 1].requests[0] }
    const problems = breaches({ ...step, ...after }, seen, script, alone.steps[number])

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
    history.push(requests[stands]?.reply)
  }
  return spoiled ? { problem: `the log does not open again: ${spoiled}` } : { exception }
}

async function run(seed) {
  const script = scriptOf(seed)
  const { route, policy, failover, steps } = script
  const alone = await play('unpatched', script)
  const fateAfter = fates(route, alone)
  const result = { seed, finished: { unpatched: finishes(alone) }, exceptions: {}, problems: [] }
  const setting = [`route: ${route}`, `policy: ${policy}`, ...failover ? [`failover: ${failover.style}`] : []]
  const kinds = new Set(setting)
  for (const subject of job.subjects) {
    const turn = await play(subject, script)
    for (const [number, { requests }] of turn.steps.entries()) {
      if (steps[number]) kinds.add(`step: ${steps[number].shape}`)
      for (const { reply } of requests) kinds.add(`reply: ${reply.kind}`)
    }
    const { problem, exception } = await judge(script, turn, alone, fateAfter)
    result.finished[subject] = finishes(turn)
    result.exceptions[subject] = exception
    if (problem) result.problems.push(`${subject}, ${setting.join(', ')}: ${problem}`)
  }
  return { ...result, kinds: [...kinds] }
}

// If a turn hangs, the caller names the seeds that did not end.
const watchdog = setTimeout(() => process.exit(1), 5 * 60_000)
const seeds = job.seeds.values()
await Promise.all(Array.from({ length: AT_ONCE }, async () => {
  for (const seed of seeds) {
    process.stdout.write(`${JSON.stringify(await run(seed))}\n`)
    watchdog.refresh()
  }
}))
process.stdout.write('', () => process.exit())
