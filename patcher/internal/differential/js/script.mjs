// Writes, from a seed, what a server does over one turn.
//
// A script has steps, and a step has a reply for each attempt, of which the last
// repeats. A reply is plain data: a refusal { status, headers }, or a stream
// { parts, finish, tokens, damage }. Its `kind` names it in the counts, and it
// is `sound` if nothing may be held against it.

export const TOOL = 'write'

/** The budget of each request. */
export const MAX_TOKENS = 2000

/** Each protocol of pi-ai's, and DeepSeek's own adapter. */
export const ROUTES = ['openai-completions', 'anthropic-messages', 'openai-responses', 'google', 'deepseek']

/** A provider's own retryPolicy. */
export const POLICIES = {
  default: undefined,
  patient: { mode: 'normal', maxRetries: 5, backoff: { initialDelayMs: 5000, maxDelayMs: 120_000 } },
  unlimited: { mode: 'always', backoff: { initialDelayMs: 10, maxDelayMs: 20 } },
  off: { mode: 'normal', maxRetries: 0 },
}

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
const MARKUP = `<｜DSML｜tool_calls>\n<｜DSML｜invoke name="${TOOL}">\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>`

/** A whole call. `meant` keeps what the model meant, whatever becomes of `args`. */
function call({ pick, chance }, tag) {
  const meant = { path: `${tag}.txt`, content: pick(CONTENTS), ...chance(30) && { force: true }, ...chance(30) && { lines: [10, 200] } }
  return { id: `call_${tag}`, name: TOOL, args: JSON.stringify(meant), meant }
}

const calling = (...calls) => ({ parts: calls.map(one => ({ call: one })), finish: 'tool_calls' })
const changed = (d, tag, change) => {
  const whole = call(d, tag)
  return { ...whole, ...change(whole.args) }
}
const cutShort = (d, args) => [...args].slice(0, -1 - d.below([...args].length - 1)).join('')
const cutCall = (d, tag) => changed(d, tag, args => ({ args: cutShort(d, args) }))

function sound(d, tag, last) {
  const thought = d.chance(30) ? [{ reasoning: `thought ${tag}` }] : []
  if (last) return { parts: [...thought, { text: `answer ${tag}` }], finish: d.chance(10) ? 'length' : 'stop' }
  const { parts, finish } = calling(call(d, tag), ...d.chance(25) ? [call(d, `${tag}b`)] : [])
  return { parts: [...thought, ...d.pick([[], [], [{ text: '\n\n' }], [{ text: `about ${tag}` }]]), ...parts], finish }
}

/** What a model or a gateway gets wrong. Each comes with a proper end. */
const QUIRKS = {
  'blank': d => ({ parts: d.pick([[], [{ text: '' }], [{ text: '\n' }], [{ text: ' \n\n' }]]), finish: d.pick(['stop', 'stop', 'tool_calls']) }),
  'only reasoning': (d, tag) => ({ parts: [{ reasoning: `thought ${tag}` }, ...d.pick([[], [{ text: '\n' }]])], finish: d.pick(['stop', 'stop', 'length']) }),
  'hidden reasoning': d => ({ parts: d.pick([[{ reasoning: '' }], [{ text: '\n' }]]), finish: 'stop', tokens: 900 }),
  'nothing, then length': d => ({ parts: d.pick([[], [{ text: '\n' }]]), finish: 'length' }),
  'budget used up': (d, tag) => ({ parts: [d.pick([{ text: '\n' }, { reasoning: `thought ${tag}` }, { call: cutCall(d, tag) }])], finish: d.pick(['length', 'stop']), tokens: MAX_TOKENS }),
  'call announced': (_, tag) => ({ parts: [{ text: `about ${tag}` }], finish: 'tool_calls' }),
  'call as markup': (_, tag) => ({ parts: [{ text: `about ${tag}\n${MARKUP}` }], finish: 'stop' }),
  'call unannounced': (d, tag) => ({ ...calling(call(d, tag)), finish: 'stop' }),
  'cut call': (d, tag) => ({ ...calling(cutCall(d, tag)), finish: d.pick(['tool_calls', 'tool_calls', 'stop', 'length']) }),
  'cut call beside a whole one': (d, tag) => calling(...d.pick([[cutCall(d, tag), call(d, `${tag}b`)], [call(d, `${tag}b`), cutCall(d, tag)]])),
  'deltas stop short': (d, tag) => calling(changed(d, tag, args => ({ streamed: cutShort(d, args) }))),
  'lone backslash': (d, tag) => calling(changed(d, tag, args => ({ args: args.replace('.txt"', '\\"') }))),
  'raw newline': (d, tag) => {
    const meant = { path: `${tag}.txt`, content: 'one\ntwo' }
    return calling({ ...call(d, tag), meant, args: JSON.stringify(meant).replace('\\n', '\n') })
  },
  'junk after arguments': (d, tag) => calling(changed(d, tag, args => ({ args: args + d.pick([args, '}', '{}', '\n', '"']) }))),
  'arguments are no object': (d, tag) => calling(changed(d, tag, args => ({ args: d.pick(['', 'null', '[]', 'words', JSON.stringify(args)]) }))),
  'unknown tool': (d, tag) => calling({ ...call(d, tag), name: 'unknown' }),
  'no name': (d, tag) => calling({ ...call(d, tag), name: d.pick([undefined, '']) }),
  'no id': (d, tag) => calling({ ...call(d, tag), id: d.pick([undefined, '']), item: tag }),
  'same id in each step': (d, tag) => calling({ ...call(d, tag), id: 'call_0' }),
  'two calls, one id': (d, tag) => calling(call(d, tag), { ...call(d, `${tag}b`), id: `call_${tag}` }),
  'two calls, one index': (d, tag) => calling(call(d, tag), { ...call(d, `${tag}b`), index: 0 }),
}

/** What can happen to the frames of a reply. frames.mjs does it. */
const DAMAGE = ['stream ends early', 'connection breaks', 'error frame', 'frame lost', 'frame repeated', 'frames swapped', 'field blank', 'field blank', 'field mistyped', 'field mistyped', 'field mistyped']

function odd(d, tag, last) {
  if (d.chance(60)) {
    const kind = d.pick(Object.keys(QUIRKS))
    return { kind, ...QUIRKS[kind](d, tag) }
  }
  const kind = d.pick(DAMAGE)
  const before = d.chance(15) ? QUIRKS[d.pick(['only reasoning', 'call announced', 'cut call'])](d, tag) : sound(d, tag, last)
  return { kind, ...before, damage: { kind, at: d.below(1e6), how: d.below(1e6) } }
}

function refusal({ pick, chance }) {
  const status = pick([429, 429, 500, 502, 503, 503, 503, 400, 401])
  const hint = pick([{ 'retry-after': '1' }, { 'retry-after': '7' }, { 'retry-after': '60' }, { 'retry-after-ms': '3000' }])
  return { kind: 'outage', status, headers: status === 429 && chance(70) ? hint : {} }
}

function step(d, number, last) {
  let made = 0
  const good = () => ({ kind: 'sound', sound: true, ...sound(d, `${number}x${++made}`, last) })
  const bad = () => odd(d, `${number}x${++made}`, last)
  const down = most => Array(1 + d.below(most)).fill(refusal(d))
  const shapes = [
    [40, 'sound', () => [good()]],
    [17, 'odd once', () => [bad(), good()]],
    [17, 'odd every time', () => [bad()]],
    [5, 'odd, then down', () => [bad(), refusal(d)]],
    [7, 'odd in several ways', () => [bad(), bad(), bad(), good()]],
    [8, 'down for a while', () => [...down(7), good()]],
    [5, 'down, then odd', () => [...down(5), bad()]],
    [6, 'anything', () => Array.from({ length: 7 }, () => d.pick([good, bad, bad, () => refusal(d), () => refusal(d)])())],
    [1, 'down for good', () => [refusal(d)]],
  ]
  const [, shape, replies] = d.pick(shapes.flatMap(entry => Array(entry[0]).fill(entry)))
  return { shape, replies: replies() }
}

/** What a server sends once its script is over, so that every turn ends. */
export const THE_END = { kind: 'sound', sound: true, parts: [{ text: 'the end' }], finish: 'stop' }

export function scriptOf(seed) {
  const d = dice(seed)
  const length = d.pick([2, 2, 3, 3, 4])
  return {
    route: d.pick(ROUTES),
    policy: d.pick(['default', 'default', 'default', 'patient', 'patient', 'unlimited', 'off']),
    steps: Array.from({ length }, (_, i) => step(d, i + 1, i === length - 1)),
  }
}

/** Returns the reply to an attempt of a step, both from 0. Even an unlimited policy gets an answer in the end. */
export const replyTo = (steps, number, attempt) => (attempt < 8 && (steps[number]?.[attempt] ?? steps[number]?.at(-1))) || THE_END
