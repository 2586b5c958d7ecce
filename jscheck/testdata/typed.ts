// Look-alikes of the patched code, amid the TypeScript that hides where a node ends.
import type { Model, Options } from './types.ts'
import { type Chunk, open, watch } from './stream.ts'

enum Phase { Idle, Busy = 1 << 2 }
interface Backoff { readonly initialDelayMs: number; max?: number }
declare const host: any

export abstract class Client<T extends object = {}> extends Map<string, T> {
  #turns = new Set<number>
  protected phase: Phase = Phase.Idle
  constructor(private readonly loopCtx: any, readonly dispatch?: any) { super() }
  abstract close(): void

  override async *values(model?: Model, options: Options = {}): AsyncIterable<Chunk<{ id: T }>> {
    using timer = watch(options.signal!, 30_000)
    await using socket = await open<Chunk>(`${options.url}/v1?n=${this.#turns.size}`)
    const events = (host as Client).models.streamSimple<T>(model!, <never>socket, {
      ...options.limit === undefined ? {} : { limit: options.limit }, // not "}"
      signal: timer.signal,
    } satisfies Options as Options)
    for (using event of events) yield* event.chunks.filter(<C,>(c: C): c is C & {} => c !== null)
  }

  async step(request: Options, call?: Client): Promise<boolean> {
    const stream = call?.stream(request) ?? this.loopCtx.llm.stream(request as Options)!
    const action = await this.dispatch!.waterfall<'retry' | undefined>(
      'agent/request-error', { stream, turn: this.#turns.size! / 2 }, () => new Map<string, T[]>(),
    )
    return !(action instanceof Error) && /^re[/t]ry$/i.test(action) || request.a + request.b as number > 3
  }
}

export function delay(config: Backoff, attempt: number): number {
  const spread = attempt * (config.max as number) + attempt * config.max! - -(<number>attempt)
  return Math.min(config!.initialDelayMs * 2 ** (attempt - 1) + spread, config.max ?? Infinity as number)
}

export default host.on('agent/request-error', async <P extends { turn: number }>(
  { turn }: P, // the payload
  next: () => Promise<void>,
): Promise<void> => turn > 5 ? undefined : next() as Promise<void>)
