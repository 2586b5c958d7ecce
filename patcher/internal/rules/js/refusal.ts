// Keeps a broken call from running. DSH's own tools refuse arguments that are no
// object, but an MCP tool takes them for {}.

/** By agent: the ids of the calls that the guard has found broken. */
const brokenCalls = new WeakMap<object, Set<string>>()

export function noteBroken(agent: object, id: string): void {
  brokenCalls.set(agent, (brokenCalls.get(agent) ?? new Set<string>()).add(id))
}

/** Listens to tools/pre-execute. A sound call may have the id of a broken one before it. */
export async function refuseBroken(call: any, next: () => Promise<unknown>): Promise<unknown> {
  const { agent, callId, arguments: given } = call
  const broken = brokenCalls.get(agent)?.delete(callId) && (typeof given !== 'object' || Array.isArray(given))
  if (!broken) return next()
  return { kind: 'deny', reason: 'The arguments were cut short or are no JSON object. Write the call again.' }
}
