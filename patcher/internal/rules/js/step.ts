// The cap on a step's requests, and the doubtful reply that it keeps. llm-retry
// cannot hold the cap, since other listeners and the SDKs' own retries escape
// its count.

type RetryFiveAction = import('@deepseek-ai/dsh-agent').RequestErrorAction

/** A reply's chunks, and the kind of its finish. */
type RetryFiveKept = { chunks: RetryFiveChunk[], kind: string | undefined }

/** An attempt that was not accepted. */
type RetryFiveFailed = { origin: RetryFiveOrigin, requests: number, reply?: RetryFiveKept | undefined }

/** A failure's origin, and which of its step's attempts of that origin it was. */
type RetryFiveCounted = { origin: RetryFiveOrigin, attempt: number }

/** A step so far: its failed attempts of each origin, its requests, and its first doubtful reply. */
type RetryFiveStep = Record<RetryFiveOrigin | 'requests', number> & {
  id: string
  kept?: RetryFiveKept | undefined
  /** Whether the model may be asked again. */
  open: boolean
}

/** By agent: the attempt that the guard has just failed, and the step for as long as it fails. */
const retryFiveFailed = new WeakMap<object, RetryFiveFailed>()
const retryFiveSteps = new WeakMap<object, RetryFiveStep>()

/** Returns an agent's step so far. */
function retryFiveStep(agent: object, at: RetryFiveAt): RetryFiveStep {
  const id = `${at.turn}.${at.step}`
  const step = retryFiveSteps.get(agent)
  return step?.id === id ? step : { id, local: 0, upstream: 0, doubt: 0, requests: 0, open: true }
}

/** Returns a step with one more failed attempt. After a doubt only another doubt leaves it open, and a closed step keeps no reply. */
function retryFiveCount(before: RetryFiveStep, { origin, requests, reply }: RetryFiveFailed): RetryFiveStep {
  const step = { ...before, [origin]: before[origin] + 1, requests: before.requests + requests, kept: before.open ? before.kept ?? reply : undefined }
  const allowed = step.kept ? origin === 'doubt' && step.doubt <= 2 : step[origin] <= 5
  return { ...step, open: before.open && allowed && step.requests < 6 }
}

/**
 * Counts the failure that the guard last gave this agent, and calls `ask` for a retry while the step is open.
 * If none comes and a reply is kept, the loop goes on all the same, and the guard gives it that reply.
 */
async function retryFiveRecover(
  agent: object,
  at: RetryFiveAt,
  ask: (counted: RetryFiveCounted) => Promise<RetryFiveAction>,
): Promise<RetryFiveAction> {
  // A failure that came round the guard is taken to be upstream.
  const failed = retryFiveFailed.get(agent) ?? { origin: 'upstream', requests: 1 }
  const step = retryFiveCount(retryFiveStep(agent, at), failed)
  retryFiveFailed.delete(agent)
  retryFiveSteps.set(agent, step)
  const asked = step.open ? ask({ origin: failed.origin, attempt: step[failed.origin] }) : undefined
  if (step.kept === undefined) return asked
  step.open = (await asked?.catch(() => undefined))?.kind === 'retry'
  return { kind: 'retry' }
}
