// Package rules holds the edits that make DSH retry, and the code that they
// call. It works on the bytes of one module and knows nothing of installs.
//
// One set serves every release, built or as TypeScript. Each rule wraps a seam
// that all known releases have, and is anchored on property names and string
// literals, which survive bundling and minifying.
package rules

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"

	"dsh-retry-five/jscheck"
)

// Packages names the packages that have rules.
var Packages = []string{"dsh-llm-pi-ai", "dsh-agent-loop", "dsh-llm-retry"}

type ruleSet struct {
	mount mount
	edits []jscheck.Edit
}

var sets = map[string]ruleSet{
	"dsh-llm-pi-ai": {
		mount: newMount("mount-pi-ai.ts", "retryFiveOrigin",
			`<A, C>(adapter: A, body: (this: A, watch: <O>(model: unknown, options: O) => O) => AsyncIterable<C>) => AsyncIterable<C>`),
		edits: []jscheck.Edit{{
			Name:   "record-origin",
			Find:   `$_.models.streamSimple($$$)`,
			Node:   jscheck.GeneratorBody,
			Before: `yield* retryFiveOrigin(this, async function* (retryFiveWatch) {`,
			After:  `})`,
		}, {
			Name:   "watch-send",
			Find:   `$_.models.streamSimple($model, $_, $options)`,
			Node:   "$options",
			Before: `retryFiveWatch($model, `,
			After:  `)`,
		}},
	},
	"dsh-agent-loop": {
		mount: newMount("mount-loop.ts", "retryFiveStream", `<S>(ctx: unknown, agent: unknown, request: unknown, open: () => S) => S`),
		edits: []jscheck.Edit{{
			Name:   "guard-stream",
			Find:   `$_?.stream($request, $$$) ?? this.loopCtx.llm.stream($request, $$$)`,
			Before: `retryFiveStream(this.loopCtx, this, $request, () => `,
			After:  `)`,
		}},
	},
	"dsh-llm-retry": {
		mount: newMount("mount-retry.ts", "retryFivePolicy", `<L>(ctx: unknown, listener: L) => L`),
		edits: []jscheck.Edit{{
			Name:   "one-policy",
			Find:   `$ctx.on("agent/request-error", $listener)`,
			Node:   "$listener",
			Before: `retryFivePolicy($ctx, `,
			After:  `)`,
		}},
	},
}

// Edits returns the rules of pkg, one of [Packages].
func Edits(pkg string) []jscheck.Edit { return slices.Clone(sets[pkg].edits) }

// ID identifies this rule set. Any change to a rule or to the injected code
// changes it; one to that code's comments or types does not.
var ID = sync.OnceValue(func() string {
	var all []byte
	for _, pkg := range Packages {
		code, _ := sets[pkg].mount.javascript() // Patch reports the error.
		all = fmt.Appendf(all, "%q%s", sets[pkg].edits, code)
	}
	return shortSum(all)
})

// Patch returns the unpatched module src of pkg, one of [Packages], with the
// rules applied and their code appended. It only inserts, so [Strip] gives
// src back. Errors are those of [jscheck.Apply].
func Patch(pkg string, typescript bool, src []byte) ([]byte, error) {
	name, code := "index.js", sets[pkg].mount.javascript
	if typescript {
		name, code = "index.ts", sets[pkg].mount.typescript
	}
	appended, err := code()
	if err != nil {
		return nil, err
	}
	edits := Edits(pkg)
	for i, edit := range edits {
		edits[i].Before, edits[i].After = mark(edit.Before), mark(edit.After)
	}
	edited, err := jscheck.Apply(name, src, edits)
	if err != nil {
		return nil, err
	}
	patched := appendBlock(edited, appended)
	if !bytes.Equal(Strip(patched), src) {
		return nil, errors.New("the module holds text that looks like our marks")
	}
	// Apply has parsed the edited module. The block is a constant, stands on
	// lines of its own, and adds only a name that an unpatched module lacks.
	return patched, nil
}
