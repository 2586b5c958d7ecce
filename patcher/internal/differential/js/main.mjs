// Reads a job as JSON from its standard input, plays its scripts, and prints one line of JSON for each.

import { json } from 'node:stream/consumers'
import { isolate } from '../../selftest/js/isolate.mjs'
import { player } from './dsh.mjs'
import { fateOf } from './fate.mjs'
import { acceptedOf, asTakenBy, breaches } from './rule.mjs'
import { scriptOf } from './script.mjs'

/** How many scripts are played at once, so that the processor does not wait for the disk. */
const AT_ONCE = 12

// Nothing reads a stack here, and cordis takes one at each use of a service.
Error.stackTraceLimit = 0
const job = await json(process.stdin)
isolate(job.temp)
const play = await player(job)

/** Returns the function that says what unpatched DSH makes of a reply after a history of replies. */
function fates(route, alone) {
  const known = new Map()
  const keyOf = replies => JSON.stringify(replies)
  // The whole turn has shown that for some already, unless one of them spoiled its log.
  const last = alone.steps.map(({ requests }) => requests.at(-1)?.reply)
  for (const [number, { message }] of alone.steps.entries()) {
    if (message && !alone.spoiled && !alone.spoiledLater) known.set(keyOf(last.slice(0, number + 1)), fateOf(last[number], alone, number))
  }
  return async (history, reply) => {
    if (reply.status) return { failure: `HTTP ${reply.status}` }
    const replies = [...history, reply]
    const key = keyOf(replies)
    if (!known.has(key)) known.set(key, fateOf(reply, await play('unpatched', route, 'off', replies.map(one => [one])), history.length))
    return known.get(key)
  }
}

/** Checks a turn step by step, each against unpatched DSH from the same history. Returns the first step's worth of problems. */
async function judge({ steps, end, spoiled, spoiledLater }, fateAfter, policy) {
  const history = []
  let excused = false
  for (const [number, step] of steps.entries()) {
    const { requests } = step
    const alone = []
    for (const { reply } of requests) alone.push(await fateAfter(history, reply))
    const seen = asTakenBy(step, alone)
    const problems = requests.length === 0 || requests.some(request => request.step !== number)
      ? ['it sent no request, or a retry with another history']
      : breaches({ ...step, ends: number === steps.length - 1 ? end?.kind : undefined }, seen, policy)
    if (problems.length > 0) {
      const replies = requests.map(({ reply, sent }, i) => `${i + 1}: ${reply.kind}: ${seen[i].failure ?? seen[i].doubt ?? 'beyond doubt'}`
        + (job.verbose && reply !== requests[i - 1]?.reply ? `\n${sent.replace(/^event:.*\n/gm, '').replaceAll('\n\n', '\n')}` : ''))
      return [`step ${number + 1}: ${problems.join('; ')}`, ...replies, `the turn: ${JSON.stringify(end)}`].join('\n')
    }
    const accepted = step.message ? acceptedOf(step, seen) : -1
    if (accepted < 0) continue
    history.push(requests[accepted].reply)
    excused ||= Boolean(seen[accepted].spoiledLater)
  }
  if (steps.length === 0) return `the turn had no step: ${JSON.stringify(end)}`
  if (spoiled) return `the log does not open again: ${spoiled}`
  return spoiledLater && !excused && `a later release does not open the log: ${spoiledLater}`
}

async function run(seed) {
  const { route, policy, steps } = scriptOf(seed)
  const script = steps.map(({ replies }) => replies)
  const alone = await play('unpatched', route, policy, script)
  const fateAfter = fates(route, alone)
  const finishes = ({ end, spoiled }) => ['completed', 'max-tokens'].includes(end?.kind) && !spoiled
  const result = { seed, finished: { unpatched: finishes(alone) }, problems: [] }
  const kinds = new Set([`route: ${route}`, `policy: ${policy}`])
  for (const subject of job.subjects) {
    const turn = await play(subject, route, policy, script)
    result.finished[subject] = finishes(turn)
    for (const [number, { requests }] of turn.steps.entries()) {
      if (steps[number]) kinds.add(`step: ${steps[number].shape}`)
      for (const { reply } of requests) kinds.add(`reply: ${reply.kind}`)
    }
    const problem = await judge(turn, fateAfter, policy)
    if (problem) result.problems.push(`${subject}, ${route}, ${policy} policy: ${problem}`)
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
