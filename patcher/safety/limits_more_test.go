//go:build linux && more

package safety

import (
	"fmt"
	"strings"
	"testing"

	"dsh-retry-five/jscheck"
)

// withCode returns the loose install with more code in each module.
func withCode(t *testing.T, code string) tree {
	install := loose.original.get(t)
	for _, name := range loose.modules {
		install = install.with(tree{name: file(install[name].Data + code)})
	}
	return install
}

// withCopies returns an install with n nested copies of one module.
func withCopies(install tree, n int) tree {
	copies := tree{}
	for i := range n {
		copies[modulesIn(fmt.Sprint("resources/app/node_modules/p", i))[0]] = install[loose.modules[0]]
	}
	return install.with(copies)
}

func TestMoreMemoryOfLargeInstalls(t *testing.T) {
	t.Parallel()
	dense := func(tokens int) tree { return withCode(t, strings.Repeat("a;", tokens/2)) }
	t.Run("dense code within the limit", func(t *testing.T) {
		inBounds(t, 350, loose.apply(dense(jscheck.MaxTokens-1000).install(t))...).ok(t)
	})
	t.Run("1 MiB of dense code", func(t *testing.T) {
		refusedInBounds(t, "too-large", "tokens", loose.apply(dense(1<<20).install(t))...)
	})
	t.Run("300 identical copies", func(t *testing.T) {
		dir := withCopies(dense(100_000), 300).install(t)
		inBounds(t, 350, loose.apply(dir)...).ok(t)
		inBounds(t, 350, "restore", dir).ok(t)
	})
	t.Run("too many copies", func(t *testing.T) {
		refusedInBounds(t, "too-large", "copies", loose.apply(withCopies(dense(0), 1000).install(t))...)
	})
}
