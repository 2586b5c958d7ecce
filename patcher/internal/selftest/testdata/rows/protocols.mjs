// The protocols that the shipped test does not need. To import this file is to teach them to the model server.

import { PROTOCOLS, protocolFor } from '../../js/protocols.mjs'

export { encode, protocolFor } from '../../js/protocols.mjs'

function responses(split) {
  let items = 0
  const item = (opened, stream, streamed, done, output_index = items) => {
    items++
    return [
      { type: 'response.output_item.added', output_index, item: opened },
      ...split(streamed).map(delta => ({ type: `response.${stream}.delta`, output_index, delta })),
      { type: 'response.output_item.done', output_index, item: { ...opened, ...done } },
    ]
  }
  const end = (status, fields) => [{ type: `response.${status}`, response: { id: 'reply', status, ...fields } }]
  return {
    named: true,
    start: () => [{ type: 'response.created', response: { id: 'reply' } }],
    text: text => item({ type: 'message', id: 'msg', role: 'assistant' }, 'output_text', text, { content: [{ type: 'output_text', text }] }),
    reasoning: text => item({ type: 'reasoning', id: 'rs' }, 'reasoning_summary_text', text, { summary: [{ type: 'summary_text', text }] }),
    call: ({ name, id, args, index, streamed = args, item: second = id }) => item(
      { type: 'function_call', id: `fc_${second}`, call_id: id, name, arguments: '' },
      'function_call_arguments', streamed, { arguments: args }, index),
    finish(reason, { input = 1, output = 1 } = {}) {
      const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output }
      return reason === 'length' ? end('incomplete', { usage, incomplete_details: { reason: 'max_output_tokens' } }) : end('completed', { usage })
    },
    error: error => end('failed', { error }),
  }
}

/** Gemini's arguments are an object. What is no JSON is sent as it is. */
function parsed(args) {
  try {
    return JSON.parse(args || '{}')
  } catch {
    return args
  }
}

function gemini(split) {
  const candidate = (parts, finishReason) => ({ candidates: [{ content: { role: 'model', parts }, finishReason }] })
  return {
    start: () => [],
    text: whole => split(whole).map(text => candidate([{ text }])),
    reasoning: whole => split(whole).map(text => candidate([{ text, thought: true }])),
    call: ({ name, id, args }) => [candidate([{ functionCall: { id, name, args: parsed(args) } }])],
    finish: (reason, tokens) => [{
      ...candidate([], { stop: 'STOP', tool_calls: 'STOP', length: 'MAX_TOKENS' }[reason] ?? reason),
      usageMetadata: tokens && { promptTokenCount: tokens.input, candidatesTokenCount: tokens.output, totalTokenCount: tokens.input + tokens.output },
    }],
    error: error => [{ error }],
  }
}

PROTOCOLS.push(
  [/\/responses$/, responses],
  [/:streamGenerateContent$/, gemini],
  // Bedrock is only ever refused, so any protocol does for it.
  [/\/converse-stream$/, split => protocolFor('/chat/completions', split)],
)
