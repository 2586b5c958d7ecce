// What becomes of an attempt's connection when it is stopped or fails, and what the failure then says.
// Node 22 and Node 26 each have faults of their own here, and nodes_more_test.go runs these on both.

import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { summarised } from '../../js/cases-layers.mjs'
import { IDLE_TIMEOUT_MS } from '../../js/clock.mjs'
import { KEY } from '../../js/harness.mjs'
import { failsForEver, recovers, refusedForEver } from '../../js/rows.mjs'
import * as act from './actors.mjs'
import { encode } from './protocols.mjs'
import { answer, ANSWER, cut, finish, overflow, partial, refuse, reset, silence, stall, start, text } from './server.mjs'
import { overTls } from './tls.mjs'

/** Collects garbage, and lets the finalizers run. On Node 22 a fetch that refuses redirects then loses its signal. */
async function collectGarbage() {
  setFlagsFromString('--expose-gc')
  await nextTurn()
  runInNewContext('gc')()
  await nextTurn()
}

/** Calls `then` whenever the client gets the head of a response. */
function whenAnswered({ scenario, server }, then) {
  const onHead = ({ request }) => String(request.origin) === (scenario.provider?.baseURL ?? server.url) && then()
  subscribe('undici:request:headers', onHead)
  server.http.on('close', () => unsubscribe('undici:request:headers', onHead))
}

/** The same for a response that the server has left open. */
const whenStalled = (trial, then) => whenAnswered(trial, () => trial.server.open?.stalls && then())

/** Marks a reply as one that stalls. Any other may also be open for a moment. */
const stalling = reply => exchange => reply({ ...exchange, response: Object.assign(exchange.response, { stalls: true }) })

const stalls = stalling(stall(start, partial))

/** The user stops the turn while a reply stalls, after a garbage collection. */
const stopped = (script, { setUp, drive = async trial => trial.say(await trial.open()), ...more } = {}) => ({
  script,
  requests: script.length,
  ends: 'aborted',
  setUp(trial) {
    whenStalled(trial, () => trial.clock.settle().then(collectGarbage).then(() => {
      trial.stalled = trial.server.open
      act.cancel(trial)
    }))
    return setUp?.(trial)
  },
  async drive(trial) {
    await drive(trial)
    await trial.clock.settle()
  },
  check: ({ stalled }) => stalled.closed || 'the connection was left open',
  ...more,
})

const stallsInRefusal = stalling(({ response }) => void response.writeHead(503, { 'content-type': 'application/json' }).write('{'))

const timesOut = { provider: { streamIdleTimeoutMs: IDLE_TIMEOUT_MS } }

/** Spoils the path, and then replies. */
const spoils = (how, reply) => exchange => {
  exchange.response.path[how] = true
  reply(exchange)
}

/** Begins a reply, after which the path dies. */
const diesInReply = exchange => {
  stall(start, partial)(exchange)
  setTimeout(() => { exchange.response.path.dead = true }, 20)
}

/** Resets the stream with no answer, and leaves its connection well. */
const cutAtOnce = ({ response }) => void response.destroy(new Error('cut'))

/** Wants each request on the connection that its letter names. */
const onPaths = letters => ({ paths }) => {
  const used = paths.map(path => 'abcdefg'[[...new Set(paths)].indexOf(path)]).join('')
  return used === letters || `the requests went by ${used}, not ${letters}`
}

const all = (...checks) => trial => checks.map(check => check(trial)).find(found => found !== true) ?? true

const retries = count => trial => trial.all('llm/retry').length === count || `there were not ${count} retries`

/** One agent's reply is under way for the whole of another's turn, which goes by the script. */
function besideAnother(script, letters) {
  const hold = stalling(exchange => stall(start)(exchange.response.path.held = exchange))
  return overTls(recovers([hold, ...script], {
    async drive(trial) {
      const [slow, other] = [await trial.open('slow'), await trial.open('other')]
      const begun = new Promise(resolve => whenStalled(trial, resolve))
      const turn = trial.say(slow)
      await begun
      await trial.say(other)
      const { held } = trial.paths[0]
      held.response.end(encode(held.protocol, [text(ANSWER), finish('stop')].flatMap(part => part(held))))
      await turn
    },
    check: all(retries(script.length), onPaths(letters)),
  }))
}

/** Wants each failure that was logged to match. */
const says = pattern => trial => {
  const failures = [...trial.all('llm/retry').map(({ failure }) => failure), trial.all('turn/end').at(-1).reason.error]
  const odd = failures.find(failure => failure && !pattern.test(failure.message))
  return !odd || `"${odd.message}" does not match ${pattern}`
}

const hasNoCode = says(/(?<!\([A-Z_]+\))$/)

const echoesKey = ({ response }) => void response.writeHead(200, { 'content-type': 'application/json' })
  .end(JSON.stringify({ error: { message: `invalid token ${KEY}, or Bearer ${KEY}` } }))

const major = parseInt(process.versions.node)

/** These hold in every protocol. */
const inProtocol = settings => ({
  'stop-after-collection': stopped([stalls], settings),
  'code-of-certificate': overTls(failsForEver(answer, {
    ...settings, unsent: true, check: says(/ \(DEPTH_ZERO_SELF_SIGNED_CERT\)$/),
  }), { stranger: true }),
  // Node 22 shows no body, so the words are the adapter's there.
  'key-in-words': recovers([echoesKey], {
    ...settings, check: all(act.logsAreClean, says(major > 22 ? /^invalid token \*+, or Bearer \*+$/ : /./)),
  }),
  ...major >= 26 && {
    // The server does not get the second attempt.
    'damaged-record': overTls(recovers([spoils('damages', refuse(503))], { ...settings, check: all(retries(2), onPaths('ab')) })),
    'dead-path': overTls(recovers([spoils('dead', silence)], {
      ...settings, provider: { ...settings.provider, ...timesOut.provider }, check: all(retries(1), onPaths('ab')),
    })),
  },
})

/** Only from Node 26 on does fetch speak HTTP/2, where requests share a connection that outlives their failure. */
const overHttp2 = {
  'dead-path-in-reply': overTls(recovers([diesInReply], { ...timesOut, check: all(retries(1), onPaths('ab')) })),
  'damaged-record-in-summary': overTls(summarised([spoils('damages', refuse(503)), answer], { check: onPaths('aaabb') })),
  'others-keep-their-streams': besideAnother([cutAtOnce, cut(start, partial), cutAtOnce], 'aabcd'),
  'refusal-keeps-connection': besideAnother([refuse(503)], 'aaa'),
  'stop-keeps-connection': overTls(stopped([stalling(stall(start, text(ANSWER))), answer], {
    drive: act.twoTurns, ends: 'completed', check: onPaths('aa'),
  })),
}

const shared = {
  ...inProtocol({}),
  ...major >= 26 && overHttp2,
  'stop-in-refusal': stopped([stallsInRefusal]),
  'stop-in-summary': stopped([answer, overflow], {
    summaryScript: [stalls], summaries: 1, setUp: act.compaction, drive: act.twoTurns,
  }),
  'timeout-after-collection': recovers([stall(start, partial)], {
    ...timesOut,
    setUp(trial) {
      const { server, clock } = trial
      let open
      // The clock must not see the stall before the collection.
      server.once('request', () => { [open, server.open] = [server.open, undefined] })
      whenAnswered(trial, () => server.requests.length === 1 && clock.settle().then(collectGarbage).then(() => { server.open = open }))
    },
    check: ({ server }) => server.dropped.includes(1) || 'the connection was left open',
  }),

  // The latest pi-ai names it by itself.
  'code-of-reset': failsForEver(reset, { check: says(/^[^(]*(?<!ECONNRESET) \(ECONNRESET\)$|: read ECONNRESET$/) }),
  'code-not-kept': refusedForEver(answer, { script: [reset, refuse(503)] }),
  'no-code-of-timeout': failsForEver(silence, { ...timesOut, check: hasNoCode }),
}

const protocols = {
  responses: { provider: { api: 'openai-responses' } },
  messages: { provider: { api: 'anthropic-messages' } },
  gemini: { catalog: 'google' },
}

const own = {
  'pi-ai': Object.fromEntries(Object.entries(protocols).flatMap(([protocol, settings]) =>
    Object.entries(inProtocol(settings)).map(([name, row]) => [`${protocol}-${name}`, row]))),
  'deepseek': { 'no-code-after-status': failsForEver(cut(start, partial), { check: hasNoCode }) },
}

export const rows = adapter => ({ ...shared, ...own[adapter] })
