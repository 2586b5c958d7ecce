// Package rules holds the edits that make DSH retry, and the helpers that they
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
	helpers helpers
	edits   []jscheck.Edit
}

var sets = map[string]ruleSet{
	"dsh-llm-pi-ai": {
		helpers: helpers{"failure.ts", "mount-pi-ai.ts"},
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
		helpers: slices.Concat(shared, helpers{"mount-loop.ts"}),
		edits: []jscheck.Edit{{
			Name:   "guard-stream",
			Find:   `$_?.stream($request, $$$) ?? this.loopCtx.llm.stream($request, $$$)`,
			Before: `retryFiveStream(this.loopCtx, this, $request, () => `,
			After:  `)`,
		}, {
			Name:   "cap-attempts",
			Find:   `$dispatch.waterfall("agent/request-error", $$$)`,
			Node:   "$dispatch",
			Before: `retryFiveCap(this.loopCtx, this, `,
			After:  `)`,
		}},
	},
	"dsh-llm-retry": {
		helpers: helpers{"mount-retry.ts"},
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

// ID identifies this rule set. Any change to a rule or to a helper's code
// changes it; one to a helper's comments or types does not.
var ID = sync.OnceValue(func() string {
	var all []byte
	for _, pkg := range Packages {
		code, _ := sets[pkg].helpers.code() // Patch reports the error.
		all = fmt.Appendf(all, "%q%s", sets[pkg].edits, code)
	}
	return shortSum(all)
})

// Patch returns the unpatched module src of pkg, one of [Packages], with the
// rules applied and the helpers appended. It only inserts, so [Strip] gives
// src back. Errors are those of [jscheck.Apply].
func Patch(pkg string, typescript bool, src []byte) ([]byte, error) {
	set := sets[pkg]
	name, appended := "index.ts", set.helpers.source()
	if !typescript {
		var err error
		name = "index.js"
		if appended, err = set.helpers.code(); err != nil {
			return nil, err
		}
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
	// Apply has parsed the edited module. The block stands on lines of its own
	// and shares no name with it, so it is enough to parse that apart.
	return patched, jscheck.Check(name, patched[len(edited):])
}
