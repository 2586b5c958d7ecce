//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"dsh-retry-five/fixtures"
)

// benchApply times apply with its behaviour test, on real releases that are
// packed as Desktop packs them.
func benchApply(dir, program string) error {
	node, nodeErr := fixtures.Node()
	earlier, earlierErr := baselineProgram()
	if err := cmp.Or(nodeErr, earlierErr); err != nil {
		return err
	}
	for _, release := range []fixtures.Release{fixtures.RC8, fixtures.V021} {
		root := filepath.Join(dir, string(release))
		if err := (fixtures.Sample{Release: release, Runnable: true}).Build(root); err != nil {
			return err
		}
		apply := func(name, program string) *subject {
			return &subject{
				name: name, runs: *runs, tree: true, remark: casesPassed,
				command: []string{program, "apply", "--json", "--node", node, root},
				undo:    []string{program, "restore", root},
			}
		}
		subjects := []*subject{apply("this checkout", program)}
		if earlier != "" {
			subjects = slices.Insert(subjects, 0, apply(filepath.Base(*baseline), earlier))
		}
		if err := compare("apply on "+string(release), subjects); err != nil {
			return err
		}
	}
	return nil
}

// benchElectron times apply where the app's own executable runs the test, as it
// does for most users. That may take twice as long as on Node, and no longer.
func benchElectron(dir, program string) error {
	root := filepath.Join(dir, "app")
	node, err := fixtures.Node()
	if err := cmp.Or(err, fixtures.ElectronApp(root, fixtures.Packed)); err != nil {
		return err
	}
	// With no PATH, apply cannot turn to a Node if Electron does not start.
	apply := func(name string, flags ...string) *subject {
		return &subject{
			name: name, runs: *runs, tree: true, remark: casesPassed,
			command: append([]string{"env", "PATH=/nonexistent", program, "apply", "--json", "--home", dir, root}, flags...),
			undo:    []string{program, "restore", "--home", dir, root},
		}
	}
	onNode, onElectron := apply("on Node", "--node", node), apply("on Electron")
	if err := compare("apply on "+string(fixtures.V021), []*subject{onNode, onElectron}); err != nil {
		return err
	}
	if median(onElectron.wall) > 2*median(onNode.wall) {
		return errors.New("apply takes more than twice as long on Electron")
	}
	return nil
}

// baselineProgram returns the program that -baseline names, or "" without that flag.
func baselineProgram() (string, error) {
	if *baseline == "" {
		return "", nil
	}
	if info, err := os.Stat(*baseline); err == nil && !info.IsDir() {
		return filepath.Abs(*baseline)
	}
	return fixtures.ProgramAt(*baseline)
}

// casesPassed fails unless the test passed, since apply is quick when it cannot test.
func casesPassed(output string) (string, error) {
	var report struct {
		Test struct {
			Outcome, Runtime string
			Cases            []struct{}
		}
	}
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		return "", err
	}
	if report.Test.Outcome != "passed" {
		return "", fmt.Errorf("the test did not pass:\n%s", output)
	}
	return fmt.Sprintf("%d cases on %s", len(report.Test.Cases), report.Test.Runtime), nil
}
