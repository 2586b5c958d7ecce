// Turns a script's reply into the frames of a protocol, and damages them.
// Unlike the behaviour test's server, this sends each text and call in pieces.

function pieces(text) {
  const letters = [...text]
  const size = Math.ceil(letters.length / 3)
  return [0, 1, 2].map(i => letters.slice(i * size, (i + 1) * size).join('')).filter((piece, i) => piece || i === 0)
}

/** Where a protocol wants an object, what is no JSON is sent as it is. */
function parsed(args) {
  try {
    return JSON.parse(args)
  } catch {
    return args
  }
}

function chatCompletions({ parts, finish, tokens }) {
  const choice = (delta, finish_reason = null) => ({ id: 'reply', choices: [{ index: 0, delta, finish_reason }] })
  let calls = 0
  const deltas = parts.flatMap(({ text, reasoning, call }) => {
    if (!call) return text === undefined ? pieces(reasoning).map(reasoning_content => ({ reasoning_content })) : pieces(text).map(content => ({ content }))
    const { index = calls++, id, name, args } = call
    return [{ id, type: 'function', function: { name, arguments: '' } }, ...pieces(args).map(piece => ({ function: { arguments: piece } }))]
      .map(fields => ({ tool_calls: [{ index, ...fields }] }))
  })
  const usage = { prompt_tokens: 10, completion_tokens: tokens, total_tokens: 10 + tokens }
  return [choice({ role: 'assistant' }), ...deltas.map(delta => choice(delta)), { ...choice({}, finish), usage }, '[DONE]']
}

function messages({ parts, finish, tokens }) {
  const blocks = parts.flatMap(({ text, reasoning, call }, position) => {
    const index = call?.index ?? position
    const block = (content_block, deltas) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map(delta => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]
    if (call) return block({ type: 'tool_use', id: call.id, name: call.name, input: {} }, pieces(call.args).map(partial_json => ({ type: 'input_json_delta', partial_json })))
    if (text !== undefined) return block({ type: 'text', text: '' }, pieces(text).map(piece => ({ type: 'text_delta', text: piece })))
    return block({ type: 'thinking', thinking: '', signature: '' },
      [...pieces(reasoning).map(thinking => ({ type: 'thinking_delta', thinking })), { type: 'signature_delta', signature: 'signed' }])
  })
  return [
    { type: 'message_start', message: { id: 'reply', role: 'assistant', model: 'model', content: [], usage: { input_tokens: 10, output_tokens: 0 } } },
    ...blocks,
    { type: 'message_delta', delta: { stop_reason: { stop: 'end_turn', tool_calls: 'tool_use', length: 'max_tokens' }[finish] }, usage: { output_tokens: tokens } },
    { type: 'message_stop' },
  ]
}

function responses({ parts, finish, tokens }) {
  const items = parts.flatMap(({ text, reasoning, call }, position) => {
    const output_index = call?.index ?? position
    const item = (opened, stream, streamed, done) => [
      { type: 'response.output_item.added', output_index, item: opened },
      ...pieces(streamed).map(delta => ({ type: `response.${stream}.delta`, output_index, delta })),
      { type: 'response.output_item.done', output_index, item: { ...opened, ...done } },
    ]
    if (text !== undefined) return item({ type: 'message', id: 'msg', role: 'assistant' }, 'output_text', text, { content: [{ type: 'output_text', text }] })
    if (!call) return item({ type: 'reasoning', id: 'rs' }, 'reasoning_summary_text', reasoning, { summary: [{ type: 'summary_text', text: reasoning }] })
    const opened = { type: 'function_call', id: `fc_${call.item ?? call.id}`, call_id: call.id, name: call.name, arguments: '' }
    return item(opened, 'function_call_arguments', call.streamed ?? call.args, { arguments: call.args })
  })
  const status = finish === 'length' ? 'incomplete' : 'completed'
  const usage = { input_tokens: 10, output_tokens: tokens, total_tokens: 10 + tokens }
  return [
    { type: 'response.created', response: { id: 'reply' } },
    ...items,
    { type: `response.${status}`, response: { id: 'reply', status, usage, ...finish === 'length' && { incomplete_details: { reason: 'max_output_tokens' } } } },
  ]
}

function gemini({ parts, finish, tokens }) {
  const candidate = (content, finishReason) => ({ candidates: [{ content: { role: 'model', parts: content }, finishReason }] })
  const sent = parts.flatMap(({ text, reasoning, call }) => call
    ? [{ functionCall: { id: call.id, name: call.name, args: parsed(call.args) } }]
    : pieces(text ?? reasoning).map(piece => ({ text: piece, ...text === undefined && { thought: true } })))
  const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: tokens, totalTokenCount: 10 + tokens }
  return [...sent.map(part => candidate([part])), { ...candidate([], finish === 'length' ? 'MAX_TOKENS' : 'STOP'), usageMetadata }]
}

const PROTOCOLS = [[/\/chat\/completions/, chatCompletions], [/\/messages/, messages], [/\/responses/, responses], [/:streamGenerateContent/, gemini]]

/** Lists each value within another as [holder, key]. */
const fields = value => typeof value === 'object' && value !== null
  ? Object.keys(value).filter(key => value[key] !== undefined).flatMap(key => [[value, key], ...fields(value[key])])
  : []

/** Replaces one field. What a reply says is the likelier to be hit. */
function spoil(frames, at, replace) {
  const all = frames.flatMap(fields)
  const telling = all.filter(([, key]) => /^(content|text|delta|thinking|reasoning_content|arguments|args|partial_json|id|call_id|name)$/.test(key))
  const among = [...all, ...telling, ...telling]
  const [holder, key] = among[at % among.length]
  holder[key] = replace(holder[key])
  return frames
}

function damaged(frames, { kind, at, how }) {
  const i = at % frames.length
  const choose = list => list[how % list.length]
  switch (kind) {
    case 'stream ends early':
    case 'connection breaks': return frames.slice(0, i)
    case 'error frame': return frames.toSpliced(i, choose([0, Infinity]), { type: 'error', error: { type: 'api_error', message: 'it broke' } })
    case 'frame lost': return frames.toSpliced(i, 1)
    case 'frame repeated': return frames.toSpliced(i, 0, frames[i])
    case 'frames swapped': return frames.toSpliced(Math.max(i - 1, 0), 2, ...frames.slice(Math.max(i - 1, 0)).slice(0, 2).toReversed())
    case 'field blank': return spoil(frames, at, () => choose([undefined, null, '']))
    case 'field mistyped': return spoil(frames, at, was =>
      choose([7, -1.5, true, '7', {}, { text: was }, [was], [{ type: 'text', text: was }]].filter(value => typeof value !== typeof was || typeof was === 'object')))
    default: throw new Error(`no such damage: ${kind}`)
  }
}

/** Returns the event stream that a request for url gets. */
export function streamOf(reply, url) {
  const [, protocol] = PROTOCOLS.find(([path]) => path.test(url))
  const frames = protocol({ tokens: 5, ...reply })
  const named = protocol === messages || protocol === responses
  return (reply.damage ? damaged(frames, reply.damage) : frames)
    .map(frame => `${named ? `event: ${frame.type}\n` : ''}data: ${frame === '[DONE]' ? frame : JSON.stringify(frame)}\n\n`).join('')
}
