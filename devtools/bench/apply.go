//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"

	"dsh-retry-five/fixtures"
)

// benchApply times apply with its behaviour test, on real releases that are
// packed as Desktop packs them.
func benchApply(dir, program string) error {
	node, nodeErr := fixtures.Node()
	earlier, earlierErr := fixtures.ProgramAt(*baseline)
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
		if err := compare("apply on "+string(release), []*subject{apply(*baseline, earlier), apply("this checkout", program)}); err != nil {
			return err
		}
	}
	return nil
}

// casesPassed fails unless the test passed, since apply is quick when it cannot test.
func casesPassed(output string) (string, error) {
	var report struct {
		Test struct {
			Outcome string
			Cases   []struct{}
		}
	}
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		return "", err
	}
	if report.Test.Outcome != "passed" {
		return "", fmt.Errorf("the test did not pass:\n%s", output)
	}
	return fmt.Sprintf("%d cases", len(report.Test.Cases)), nil
}
