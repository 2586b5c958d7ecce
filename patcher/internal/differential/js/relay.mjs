// Reads a request as a server would, and says what a script's relay makes of it before any model is asked.

import { HALF, SUMMARY, TOO_LARGE } from './script.mjs'

/** JSON.stringify escapes a surrogate only if it is alone. */
const LONE = /\\ud[89a-f]/

/** What stands in a tool's result where the half was. pi-ai leaves it out. */
const AT_THE_CUT = new RegExp(HALF.replace('\ud83d', '(\\\\ud83d|\ufffd|)'), 'g')

function isObject(args) {
  try {
    return (typeof args === 'string' ? JSON.parse(args) : args).constructor === Object
  } catch {
    return false
  }
}

/** Counts the calls in a request whose arguments are no JSON object, or that have no id of their own and one result. */
function flawsIn(request) {
  const [calls, results] = [[], []]
  let count = 0
  JSON.stringify(request, (key, value) => {
    if (key === 'arguments' || key === 'args') count += !isObject(value)
    if (value?.type === 'tool_use') count += !isObject(value.input)
    if (/^(tool_use|function_call)$/.test(value?.type) || value?.function?.arguments !== undefined) calls.push(value.call_id ?? value.id)
    if (/^tool_(call|use)_id$/.test(key)) results.push(value)
    if (value?.type === 'function_call_output') results.push(value.call_id)
    return value
  })
  const times = (ids, id) => ids.filter(other => other === id).length
  return count + calls.filter(id => !id || times(calls, id) > 1 || times(results, id) !== 1).length
}

/**
 * Returns what a request holds:
 * - history: its body, less DSH's log and whatever stands for half an emoji;
 * - cuts: that, for each tool's result that was cut;
 * - named: whether it names its conversation;
 * - log: the raw log that DeepSeek's adapter sends along, if any;
 * - flaws: how many faults a strict server would find in its calls.
 */
export function read(headers, body) {
  const { dsh_session_log: log, ...request } = JSON.parse(body)
  const text = JSON.stringify(request)
  return {
    history: text.replace(AT_THE_CUT, HALF.replace('\ud83d', '')),
    cuts: [...text.matchAll(AT_THE_CUT)].map(([, left]) => left),
    named: 'x-deepseek-harness-session-id' in headers,
    log: log && { holdsHalf: LONE.test(JSON.stringify(log)) },
    flaws: flawsIn(request),
  }
}

/** Returns the relay's refusal of a request in a step, from 0, if it has one. */
export function refusalOf({ relay = {}, steps }, number, { history, cuts, named, log }) {
  if (relay.unnamed && !named) return { kind: 'the relay needs the name', status: relay.unnamed }
  if (relay.half && (log?.holdsHalf || cuts.some(left => LONE.test(left)))) return { kind: 'half an emoji is refused', status: relay.half }
  if (steps[number]?.shape === 'too large' && !history.includes(`${SUMMARY} ${number + 1}`)) return TOO_LARGE
}
