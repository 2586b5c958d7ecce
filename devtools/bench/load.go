//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// A load is so many conversations at once, each of one turn with so many steps.
type load struct{ agents, steps int }

// A setup is one way to run DSH: an install, and the file of a plugin or "".
type setup struct {
	name, root, plugin string
	retries            bool
}

// benchLoad measures what the patch and the plugin cost a running DSH.
func benchLoad(dir, program string) error {
	tree, err := fixtures.V021.Tree()
	if err != nil {
		return err
	}
	plain, patched, home := filepath.Join(dir, "plain"), filepath.Join(dir, "patched"), filepath.Join(dir, "home")
	if err := cmp.Or(fixtures.LinkCode(tree, plain), fixtures.LinkCode(tree, patched), os.Mkdir(home, 0o755)); err != nil {
		return err
	}
	for _, args := range [][]string{{"--route", "files", patched}, {"--route", "plugin", plain}} {
		if _, err := fixtures.Run(exec.Command(program, append([]string{"apply", "--no-test", "--home", home}, args...)...)); err != nil {
			return err
		}
	}
	setups := []setup{
		{"unpatched", plain, "", false},
		{"patch", patched, "", true},
		{"plugin", plain, filepath.Join(home, "retry-five", "plugin.mjs"), true},
	}
	for _, l := range []load{{*agents, 3}, {1, *steps}} {
		if l.agents > 0 && l.steps > 0 {
			if err := l.compare(dir, setups); err != nil {
				return err
			}
		}
	}
	return nil
}

// compare prints each setup's processor time, and its ratio to the first's in the same run.
// They run side by side, since a shared machine's speed drifts by more than they differ.
func (l load) compare(dir string, setups []setup) error {
	times := make([][]time.Duration, len(setups))
	for range *runs {
		var group errgroup.Group
		for i, s := range setups {
			group.Go(func() error {
				took, err := l.measure(dir, s)
				if err != nil {
					return fmt.Errorf("%s: %w", s.name, err)
				}
				times[i] = append(times[i], took)
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	fmt.Printf("%d at once, %d steps each\n%-12s%5s%11s%8s%12s\n", l.agents, l.steps, "", "runs", "processor", "ratio", "range")
	for i, s := range setups {
		var ratios []float64
		for run, took := range times[i] {
			ratios = append(ratios, float64(took)/float64(times[0][run]))
		}
		fmt.Printf("%-12s%5d%8d ms%7.2fx%7.2f-%.2f\n",
			s.name, *runs, median(times[i]).Milliseconds(), median(ratios), slices.Min(ratios), slices.Max(ratios))
	}
	return nil
}

// measure runs the load once. The model is served from this process, so only DSH's work is counted.
func (l load) measure(dir string, s setup) (time.Duration, error) {
	m := &script{steps: l.steps}
	server := httptest.NewServer(dshtest.Reply(m.reply))
	defer server.Close()

	var profile string
	var pathErr error
	if *profiles != "" {
		profile, pathErr = filepath.Abs(filepath.Join(*profiles, fmt.Sprintf("%s-%dx%d.cpuprofile", s.name, l.agents, l.steps)))
		pathErr = cmp.Or(pathErr, os.MkdirAll(*profiles, 0o755))
	}
	node, nodeErr := fixtures.Node()
	order, orderErr := json.Marshal(map[string]any{"root": s.root, "plugin": s.plugin, "temp": filepath.Join(dir, "temp-"+s.name), "url": server.URL, "agents": l.agents, "profile": profile})
	if err := cmp.Or(pathErr, nodeErr, orderErr); err != nil {
		return 0, err
	}
	out, err := fixtures.Run(exec.Command(node, filepath.Join(fixtures.Checkout(), "devtools", "bench", "load.mjs"), string(order)))
	if err != nil {
		return 0, err
	}
	// A run is quick if it stops early, or if our code is not at work.
	if got, want := int(m.requests.Load()), l.agents*l.steps; got != want {
		return 0, fmt.Errorf("%d requests, want %d", got, want)
	}
	if retried := m.probes.Load() > 1; retried != s.retries {
		return 0, fmt.Errorf("a 401 was retried: %t, want %t", retried, s.retries)
	}
	micros, err := strconv.Atoi(out)
	return time.Duration(micros) * time.Microsecond, err
}
