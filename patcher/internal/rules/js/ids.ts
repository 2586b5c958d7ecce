// Gives a tool call an id where its gateway sent none, or one that another call of the reply has.
// DSH would run such calls, but their log would not open again.

/**
 * Returns the function that takes each call of one reply, and gives the id under which it goes on.
 * That is nothing for a call that has come before, since the model may have meant it once or twice.
 */
export function callIds(): (id: string | undefined, name: string, args: string) => string | undefined {
  const calls: { own: string, id: string | undefined, name: string, args: string }[] = []

  return (id, name, args) => {
    // In Responses, pi-ai joins the call's own id and its item's with a bar, and spells out one that is missing.
    const [own = '', item] = (id ?? '').split('|').map(part => part.replace(/^(undefined|null)$/, ''))
    const isTwin = (call: typeof calls[number]) => call.id === id && call.name === name && call.args === args
    if ((own || item) && calls.some(isTwin)) return undefined
    const usable = own !== '' && !calls.some(call => call.own === own)
    calls.push({ own, id, name, args })
    return usable ? id : `call_${process.getBuiltinModule('node:crypto').randomBytes(12).toString('hex')}`
  }
}
