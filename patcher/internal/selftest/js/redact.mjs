// Keeps paths, addresses and conversation text out of what the test prints.

/**
 * Names something thrown by its class and code. Its message could hold anything, so it is left out.
 * @param {unknown} thrown
 */
export function describe(thrown) {
  const { name, code } = Object(thrown)
  return [name, code].filter(word => typeof word === 'string' && /^\w{1,60}$/.test(word)).join(' ') || 'an error'
}
