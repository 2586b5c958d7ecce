// Lets go of what an attempt holds of the network, where fetch does not.

import { maybe } from './maybe.ts'
import { peek } from './private.ts'

/** A request to the model that fetch has sent, and its socket. An upload or a sign-in may serve others too. */
export type Fetched = { request: { completed: boolean }, socket: object }

/**
 * Closes the request of an attempt that is stopped. In some Nodes a fetch that refuses redirects loses its
 * signal in a garbage collection (nodejs/undici#4750). Where it has not, it closes the request first.
 */
export function onStop(fetched: Fetched | undefined): void {
  if (fetched) queueMicrotask(() => maybe(() => peek.close(fetched.request)))
}

/** Closes the request of a failed attempt. Unless its response was whole, the connection may be dead. */
export function onFailure(fetched: Fetched | undefined): void {
  if (fetched === undefined || fetched.request.completed) return
  maybe(() => peek.close(fetched.request))
  maybe(() => peek.retire(fetched.socket))
}
