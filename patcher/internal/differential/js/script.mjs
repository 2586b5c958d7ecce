// Writes, from a seed, what a server does over one turn.
//
// A script has steps, and a step has a reply for each attempt, of which the last
// repeats. A reply is plain data: a refusal { status, headers }, or a stream
// { parts, finish, tokens, damage }. Its `kind` names it in the counts. A relay
// stands before the model, and relay.mjs says which requests it refuses.

/** The most requests that a step may make with retries on. */
export const CAP = 6

/** The parameters of each tool. `clean` runs on anything, even on `{}`, and `now` has none. */
export const TOOLS = {
  write: {
    path: { type: 'string', required: true },
    content: { type: 'string' },
    force: { type: 'boolean' },
    lines: { type: 'array', items: { type: 'number' } },
  },
  clean: { only: { type: 'string' }, dryRun: { type: 'boolean' }, days: { type: 'number' } },
  now: {},
}

/** What models write for a tool that has no parameters. */
const NO_ARGUMENTS = ['{}""', '"{}"', '{""}', 'None']

/** A tool's result that was cut inside an emoji. */
export const HALF = 'cut at \ud83d, and done'

/** How a summary begins. The number of its step follows. */
export const SUMMARY = 'summary in step'

export const TOO_LARGE = { kind: 'too large', status: 413 }

/** Every name that a model means. The first is that of no tool. */
export const NAMES = ['unknown', ...Object.keys(TOOLS)]

/** The budget of each request. */
export const MAX_TOKENS = 2000

/** Each protocol of pi-ai's, and DeepSeek's own adapter. */
export const ROUTES = ['openai-completions', 'anthropic-messages', 'openai-responses', 'google', 'deepseek']

/** Where a failover plugin listens, as seen from llm-retry, and when it switches. */
export const FAILOVERS = { before: ['before, at once', 'before, if no other retries'], after: ['after'] }

/** The protocol of a failover plugin's spare. */
export const SPARE_ROUTE = 'openai-completions'

/** A provider's own retryPolicy. */
export const POLICIES = {
  default: undefined,
  patient: { mode: 'normal', maxRetries: 5, backoff: { initialDelayMs: 5000, maxDelayMs: 120_000 } },
  unlimited: { mode: 'always', backoff: { initialDelayMs: 10, maxDelayMs: 20, jitterRatio: 0.02 } },
  off: { mode: 'normal', maxRetries: 0 },
}

/** The minutes that a user has set, in the scripts that have a `patience`. */
export const PATIENCE = 2

/** Numbers from a seed, by mulberry32. */
function dice(seed) {
  let state = Math.imul(seed, 0x9e3779b1)
  const below = limit => {
    state = (state + 0x6d2b79f5) | 0
    let t = Math.imul(state ^ (state >>> 15), state | 1)
    t ^= t + Math.imul(t ^ (t >>> 7), t | 61)
    return Math.floor(((t ^ (t >>> 14)) >>> 0) / 2 ** 32 * limit)
  }
  return { below, pick: list => list[below(list.length)], chance: percent => below(100) < percent }
}

const CONTENTS = ['plain words', 'C:\\temp\\', 'say "hi" {[', '}{ ]', '第一行\n第二行 😀', '', 'true', '{"a":[1,2]}']
export const MARKUP = '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="write">\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>'

/** A whole call. `meant` keeps what the model meant, whatever becomes of `args`. */
const callTo = (name, tag, meant) => ({ id: `call_${tag}`, name, args: JSON.stringify(meant), meant })

function call({ pick, chance }, tag) {
  if (chance(3)) return callTo('clean', tag, {})
  if (chance(45)) return callTo('clean', tag, { only: `${tag}.txt`, ...chance(70) && { dryRun: true }, ...chance(30) && { days: 30 } })
  const more = { ...chance(30) && { force: true }, ...chance(30) && { lines: [10, 200] } }
  return callTo('write', tag, { path: `${tag}.txt`, content: pick(CONTENTS), ...more })
}

const calling = (...calls) => ({ parts: calls.map(one => ({ call: one })), finish: 'tool_calls' })
const changed = (d, tag, change) => {
  const whole = call(d, tag)
  return { ...whole, ...change(whole.args) }
}

/** Cuts anywhere, and most often where the least is lost, or the most. */
function cutShort({ pick, below }, args) {
  const letters = [...args]
  const anywhere = 1 + below(letters.length - 1)
  const last = letters.length - 1
  return letters.slice(0, Math.max(1, pick([anywhere, anywhere, anywhere, anywhere, 1, last, last, last - 1]))).join('')
}
const cutCall = (d, tag) => changed(d, tag, args => ({ args: cutShort(d, args) }))

function sound(d, tag, last) {
  const thought = d.chance(30) ? [{ reasoning: `thought ${tag}` }] : []
  if (last) return { parts: [...thought, { text: `answer ${tag}` }], finish: d.chance(10) ? 'length' : 'stop' }
  const { parts, finish } = calling(call(d, tag), ...d.chance(25) ? [call(d, `${tag}b`)] : [])
  return { parts: [...thought, ...d.pick([[], [], [{ text: '\n\n' }], [{ text: `about ${tag}` }]]), ...parts], finish }
}

/** What a model or a gateway gets wrong. Each comes with a proper end. */
const QUIRKS = {
  'blank': d => ({
    parts: d.pick([[], [{ text: '' }], [{ text: '\n' }], [{ text: ' \n\n' }]]), finish: d.pick(['stop', 'stop', 'tool_calls']),
  }),
  'only reasoning': (d, tag) => ({
    parts: [{ reasoning: `thought ${tag}` }, ...d.pick([[], [{ text: '\n' }]])], finish: d.pick(['stop', 'stop', 'length']),
  }),
  'hidden reasoning': d => ({ parts: d.pick([[{ reasoning: '' }], [{ text: '\n' }]]), finish: 'stop', tokens: 900 }),
  'nothing, then length': d => ({ parts: d.pick([[], [{ text: '\n' }]]), finish: 'length' }),
  'budget used up': (d, tag) => ({
    parts: [d.pick([{ text: '\n' }, { reasoning: `thought ${tag}` }, { call: cutCall(d, tag) }])],
    finish: d.pick(['length', 'stop']),
    tokens: MAX_TOKENS,
  }),
  'call announced': (_, tag) => ({ parts: [{ text: `about ${tag}` }], finish: 'tool_calls' }),
  'call announced after an answer': (d, tag) =>
    ({ parts: [{ text: `answer ${tag}`.padEnd(d.pick([399, 400, 900]), '.') }], finish: 'tool_calls' }),
  'call as markup': (d, tag) => ({ parts: [{ text: `${`about ${tag}`.padEnd(d.pick([0, 500]), '.')}\n${MARKUP}` }], finish: 'stop' }),
  'call unannounced': (d, tag) => ({ ...calling(call(d, tag)), finish: 'stop' }),
  'cut call': (d, tag) => ({ ...calling(cutCall(d, tag)), finish: d.pick(['tool_calls', 'tool_calls', 'stop', 'length']) }),
  'cut call beside a whole one': (d, tag) =>
    calling(...d.pick([[cutCall(d, tag), call(d, `${tag}b`)], [call(d, `${tag}b`), cutCall(d, tag)]])),
  'deltas stop short': (d, tag) => calling(changed(d, tag, args => ({ streamed: cutShort(d, args) }))),
  'only the finished call is cut': (d, tag) => calling(changed(d, tag, args => ({ args: cutShort(d, args), streamed: args }))),
  'deltas spaced otherwise': (d, tag) => calling(changed(d, tag, args => ({ streamed: JSON.stringify(JSON.parse(args), null, 1) }))),
  'lone backslash': (d, tag) => calling(changed(d, tag, args => ({ args: args.replace('.txt"', '\\"') }))),
  'raw newline': (_, tag) => {
    const whole = callTo('clean', tag, { only: `${tag}\n.txt`, dryRun: true })
    return calling({ ...whole, args: whole.args.replace('\\n', '\n'), misspelled: true })
  },
  'junk after arguments': (d, tag) => calling(changed(d, tag, args => ({ args: args + d.pick([args, '}', '{}', '\n', '"']) }))),
  '{} before arguments': (d, tag) => calling(changed(d, tag, args => ({ args: `{}${args}` }))),
  'arguments are no object': (d, tag) =>
    calling(changed(d, tag, args => ({ args: d.pick(['', 'null', '[]', 'words', JSON.stringify(args)]) }))),
  'odd for no arguments': (d, tag) => calling({ ...callTo('now', tag, {}), args: d.pick(NO_ARGUMENTS) }),
  'cut call that needs no arguments': (d, tag) => {
    const whole = callTo('now', tag, { zone: 'UTC' })
    return calling({ ...whole, args: cutShort(d, whole.args) })
  },
  'unknown tool': (_, tag) => calling(callTo(NAMES[0], tag, { path: `${tag}.txt` })),
  'no name': (d, tag) => calling({ ...call(d, tag), name: d.pick([undefined, '']) }),
  'no id': (d, tag) => {
    const id = d.pick([undefined, ''])
    return calling(...[tag, ...d.chance(40) ? [`${tag}b`] : []].map(item => ({ ...call(d, item), id, item })))
  },
  'same id in each step': (d, tag) => calling({ ...call(d, tag), id: 'call_0' }),
  'two calls, one id': (d, tag) =>
    calling(call(d, tag), { ...call(d, `${tag}b`), id: `call_${tag}`, ...d.chance(50) && { item: `${tag}b` } }),
  'one call twice': (d, tag) => calling(...Array(2).fill(call(d, tag))),
  'two calls, one index': (d, tag) => calling(call(d, tag), { ...call(d, `${tag}b`), index: 0 }),
}

/** What can happen to the frames of a reply. frames.mjs does it. */
const DAMAGE = [
  'stream ends early', 'connection breaks', 'error frame', 'frame lost', 'frame repeated', 'frames swapped',
  'field blank', 'field blank', 'field mistyped', 'field mistyped', 'field mistyped',
]

const quirk = (d, tag, kind) => ({ kind, ...QUIRKS[kind](d, tag) })

function odd(d, tag, last) {
  if (d.chance(60)) return quirk(d, tag, d.pick(Object.keys(QUIRKS)))
  const kind = d.pick(DAMAGE)
  const before = d.chance(20) ? QUIRKS[d.pick(['only reasoning', 'call announced', 'cut call'])](d, tag) : sound(d, tag, last)
  return { kind, ...before, damage: { kind, at: d.below(1e6), how: d.below(1e6) } }
}

function refusal({ pick, chance }) {
  const status = pick([429, 429, 500, 502, 503, 503, 503, 400, 400, 422, 401, 413])
  const hint = pick([...['1', '7', '30', '60', '61'].map(seconds => ({ 'retry-after': seconds })), { 'retry-after-ms': '3000' }])
  return { kind: 'outage', status, headers: status === 429 && chance(70) ? hint : {} }
}

function step(d, number, last) {
  let made = 0
  const good = () => ({ kind: 'sound', ...sound(d, `${number}x${++made}`, last) })
  const bad = () => odd(d, `${number}x${++made}`, last)
  const down = most => Array(1 + d.below(most)).fill(refusal(d))
  const cut = () => quirk(d, `${number}x1`, d.pick(['cut call', 'cut call', 'cut call beside a whole one', 'deltas stop short']))
  const always = () => quirk(d, `${number}x1`, d.pick(['odd for no arguments', 'no id', 'two calls, one id']))
  const shapes = [
    [40, 'sound', () => [good()]],
    [17, 'odd once', () => [bad(), good()]],
    [17, 'odd every time', () => [bad()]],
    [6, 'cut every time', () => [cut()]],
    [4, 'a habit', () => [always()]],
    [3, 'odd, then down', () => [bad(), refusal(d)]],
    [4, 'odd, then down for a while', () => [bad(), ...down(5), d.pick([good, good, bad])()]],
    [7, 'odd in several ways', () => [bad(), bad(), bad(), good()]],
    [8, 'down for a while', () => [...down(7), good()]],
    [5, 'down, then odd', () => [...down(5), bad()]],
    [6, 'anything', () => Array.from({ length: 7 }, () => d.pick([good, bad, bad, () => refusal(d), () => refusal(d)])())],
    [1, 'down for good', () => [refusal(d)]],
    // The relay lets nothing through until the conversation has been summed up.
    [number > 1 ? 5 : 1, 'too large', () => [d.pick([good, good, good, bad, () => TOO_LARGE])()]],
  ]
  const [, shape, replies] = d.pick(shapes.flatMap(entry => Array(entry[0]).fill(entry)))
  return { shape, replies: replies(), summariesRefused: d.pick([0, 0, 0, 1, 2]) }
}

/** What a server sends once its script is over, so that every turn ends. */
const THE_END = { kind: 'sound', parts: [{ text: 'the end' }], finish: 'stop' }

export function scriptOf(seed) {
  const d = dice(seed)
  const length = d.pick([2, 2, 3, 3, 4])
  const half = d.chance(20)
  // Only DeepSeek's adapter sends half an emoji, or the conversation's name.
  const route = half && d.chance(75) ? 'deepseek' : d.pick(ROUTES)
  const policy = d.pick(['default', 'default', 'default', 'patient', 'patient', 'unlimited', 'off'])
  const style = d.pick([...FAILOVERS.before, ...FAILOVERS.after, ...FAILOVERS.after])
  const failover = d.chance(25) ? { style, up: d.chance(50) } : undefined
  const script = {
    route,
    policy,
    failover,
    patience: policy === 'default' && !failover && d.chance(40) ? PATIENCE : 0,
    // Whether each tool's result holds half an emoji.
    half,
    // The statuses for a request with half an emoji, and for one with no name.
    relay: {
      half: half && d.chance(35) ? d.pick([400, 400, 422, 500]) : undefined,
      unnamed: route === 'deepseek' && d.chance(60) ? d.pick([400, 403]) : undefined,
    },
    steps: Array.from({ length }, (_, i) => step(d, i + 1, i === length - 1)),
  }
  // A tool's error has no half. So that the relay meets one with retries and without, the first tool surely runs.
  if (script.relay.half) script.steps[0] = { shape: 'sound', replies: [{ kind: 'sound', ...calling(callTo('now', '1x1', {})) }] }
  return script
}

/** A reply with one call, whose arguments are text. */
export const callWith = text => ({ kind: 'probe', ...calling({ ...callTo('clean', 'probe', {}), args: text }) })

const SPARE_UP = { kind: 'spare is up', parts: [{ text: 'answer of the spare' }], finish: 'stop' }
const SPARE_DOWN = { kind: 'spare is down', status: 503, headers: {} }

/** From this request of a step on, the model answers whatever its script says, so that an unlimited policy comes to an end. */
export const RELENTS = 9

/** Returns the model's reply to an attempt of a step, both from 0. */
export function replyTo({ steps, failover }, number, attempt, spare) {
  if (attempt + 1 >= RELENTS) return THE_END
  if (spare) return failover.up ? SPARE_UP : SPARE_DOWN
  const replies = steps[number]?.replies ?? [THE_END]
  return replies[attempt] ?? replies.at(-1)
}

/** Returns the reply to a request for a summary in a step, both from 0. It keeps the name of the turn. */
export const summaryFor = ({ steps }, number, attempt, name) =>
  attempt < steps[number].summariesRefused ? TOO_LARGE : { parts: [{ text: `${SUMMARY} ${number + 1} of ${name}` }], finish: 'stop' }
