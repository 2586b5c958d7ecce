//go:build linux

package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"dsh-retry-five/fixtures"
)

// benchArchive times the commands on an archive that holds the real packages,
// and is filled up with files of random bytes.
func benchArchive(dir, program string) error {
	node, nodeErr := fixtures.Node()
	tools, toolsErr := fixtures.Tools()
	root, out := filepath.Join(dir, "app"), filepath.Join(dir, "out.asar")
	if err := cmp.Or(nodeErr, toolsErr, fixtures.Sample{Runnable: true, Edit: fill}.Build(root)); err != nil {
		return err
	}

	archive := filepath.Join(root, "resources", "app.asar")
	clean := []string{"rm", "-rf", out, out + ".unpacked", out + ".tree"}
	return compare(fmt.Sprintf("%d files, %d MiB", *files, *mib), []*subject{
		{name: "cp, then sync", runs: *runs, command: []string{"sh", "-c", `cp "$0" "$1" && sync "$1"`, archive, out}, undo: clean},
		{name: "cp alone", runs: *runs, command: []string{"cp", archive, out}, undo: clean},
		{name: "repack", runs: *runs, command: []string{program, "repack", archive, "-o", out}, undo: clean},
		{name: "apply --no-test", runs: *runs, command: []string{program, "apply", "--no-test", root}},
		{name: "status", runs: *runs, command: []string{program, "status", root}},
		{name: "restore", runs: *runs, command: []string{program, "restore", root}},
		{name: "asar extract + pack", runs: *asarRuns, undo: clean, command: []string{
			"sh", "-c", `"$0" "$1" extract "$2" "$3.tree" && "$0" "$1" pack "$3.tree" "$3" && sync "$3"`,
			node, filepath.Join(tools, "node_modules/@electron/asar/bin/asar.mjs"), archive, out,
		}},
	})
}
