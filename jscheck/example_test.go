package jscheck_test

import (
	"fmt"

	"dsh-retry-five/jscheck"
)

func ExampleApply() {
	src := []byte(`bus.on('error', (e: Error) => log(e)) // keep this`)
	out, err := jscheck.Apply("bus.ts", src, []jscheck.Edit{{
		Name:   "count-errors",
		Find:   `$emitter.on("error", $listener)`,
		Node:   "$listener",
		Before: "counted($emitter, ",
		After:  ")",
	}})
	fmt.Println(string(out), err)

	_, err = jscheck.Apply("bus.ts", src, []jscheck.Edit{{Name: "count-exits", Find: `$_.on("exit", $$$)`}})
	fmt.Println(err)
	// Output:
	// bus.on('error', counted(bus, (e: Error) => log(e))) // keep this <nil>
	// count-exits: `$_.on("exit", $$$)` matches nowhere
}
