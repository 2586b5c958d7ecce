// DSH's types, by short names. Types are all that we import of DSH.

import type { Events } from '@deepseek-ai/cordis'
import type { StreamChunk as Chunk } from '@deepseek-ai/dsh-llm'

export type { RequestErrorAction as Action } from '@deepseek-ai/dsh-agent'
export type { Context } from '@deepseek-ai/cordis'
export type { GenerateOptions as ModelRequest, LlmFailure as Failure } from '@deepseek-ai/dsh-llm'
export type { Chunk }

export type Finish = Extract<Chunk, { type: 'finish' }>
export type Stream = AsyncIterable<Chunk>

/** A listener to the failures of steps, and what it is told of one. */
export type Listener = Events['agent/request-error']
export type Payload = Parameters<Listener>[0]

/** An event of a conversation's log. */
export type LogEvent = { type: string, seq: number, time: number, data: any }

/** Which step of which turn an agent is at, both from 1, and the turn's signal. */
export type Place = { turn: number, step: number, signal: AbortSignal }
