// Keeps a broken call from running. DSH's own tools refuse arguments that are no
// object, but an MCP tool takes them for {}.

/** By agent: the ids of the calls that the guard has found broken. */
const retryFiveBrokenCalls = new WeakMap<object, Set<string>>()

function retryFiveNoteBroken(agent: object, id: string): void {
  retryFiveBrokenCalls.set(agent, (retryFiveBrokenCalls.get(agent) ?? new Set<string>()).add(id))
}

/** Listens to tools/pre-execute. A sound call may have the id of a broken one before it. */
async function retryFiveRefuseBroken({ agent, callId, arguments: given }: any, next: () => Promise<unknown>): Promise<unknown> {
  const broken = retryFiveBrokenCalls.get(agent)?.delete(callId) && (typeof given !== 'object' || Array.isArray(given))
  return broken ? { kind: 'deny', reason: 'The arguments were cut short or are no JSON object. Write the call again.' } : next()
}
