// The exceptions of docs/behaviour.md, by name: where DSH alone finishes a script, and DSH with retries need not.
//
// Each is a condition on a step that both played, and that kept the rule:
// - alone: the requests of DSH alone, which accepted the reply to its last;
// - ours: the requests with retries on;
// - fate: of the reply that DSH alone accepted, if we got it too;
// - stands: the fate of the reply that stood with us, if any did;
// - parted: DSH alone ended the turn here and we went on, or we failed here.

import { CAP } from './script.mjs'

const refused = name => ({ parted, fate }) => parted && fate?.exception === name

/** Scripts have no local fault, and no stream that stalls. */
const outOfReach = () => false

export const EXCEPTIONS = {
  'cap': ({ alone, ours, stands }) => !stands && ours.length === CAP && alone.length > CAP,
  'blank': refused('blank'),
  'no-finish': refused('no-finish'),
  'bad-log': refused('bad-log'),
  'cut-call': ({ parted, fate, stands }) => !parted && stands === fate && stands?.withheld,
  'went-on': ({ parted, fate, stands }) => parted && fate?.doubt && stands && !stands.doubt,
  'spare': ({ alone, ours, stands }) =>
    !stands && alone.length === CAP && !alone.at(-1).spare && ours.findIndex(({ spare }) => spare) === CAP - 1,
  'hang': outOfReach,
  'local': outOfReach,
}

/** Returns the name of the exception that covers a step, if one does. */
export const exceptionFor = step => Object.keys(EXCEPTIONS).find(name => EXCEPTIONS[name](step))
